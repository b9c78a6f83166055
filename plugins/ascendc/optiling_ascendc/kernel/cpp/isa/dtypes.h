// Which instruction takes which types on which architecture.
#ifndef OPTILING_KERNEL_ISA_DTYPES_H_
#define OPTILING_KERNEL_ISA_DTYPES_H_

#include <span>
#include <string>

#include "machine/event.h"

namespace optiling_kernel {

// One combination of types. kernel/dtypes.py generates the table from dtypes.json.
struct DtypeRow {
  const char* instruction;
  int32_t architecture;
  const char* source;       // "b16" is any type of that width, and "" any type
  const char* destination;  // "" if it is not held
  uint16_t modes;           // a bit for each that it takes
  bool count_form_only;
};
extern const std::span<const DtypeRow> kDtypeRows;

enum class Support : uint8_t { kYes, kNoInstruction, kNoType, kNoMode, kNoRepeatForm };

Support SupportOf(const Instruction& instruction, const Typing& typing);
// Whether the instruction's source and destination are held to the table as a pair.
bool TakesPairs(const Instruction& instruction);
// What it takes on this architecture, for a message.
std::string AcceptedBy(const Instruction& instruction, const Typing& typing, Support support);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_DTYPES_H_
