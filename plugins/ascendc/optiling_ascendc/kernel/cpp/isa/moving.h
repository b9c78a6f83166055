// What the instructions that only move elements share. Most of them declare a source and a
// destination whose walks are in step, and then the move is one copy from walk to walk.
#ifndef OPTILING_KERNEL_ISA_MOVING_H_
#define OPTILING_KERNEL_ISA_MOVING_H_

#include "isa/issue.h"

namespace optiling_kernel {

// Reads all of `src` before it writes. Both have one count, one width and one mask.
void MoveElements(const Operand& dst, const Operand& src);

inline Typing TypingOfMove(Type type, bool repeat_form = false) {
  return {.source = type, .destination = type, .repeat_form = repeat_form};
}
// For an instruction that moves all types of some widths alike, though the manual lists only a few.
// Another type of such a width is only a warning.
inline Typing TypingByWidth(Type type, bool has_width) {
  return {.source = type,
          .destination = type,
          .severity = has_width ? Severity::kWarning : Severity::kError};
}
// Whether the chip runs it. If not, it writes nothing.
inline bool Runs(const Issue& issue) {
  return issue.IsSupported() ||
         (issue.event.typing && issue.event.typing->severity == Severity::kWarning);
}

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_MOVING_H_
