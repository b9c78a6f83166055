// The arithmetic of reductions, in the order and the precision of the chip.
#ifndef OPTILING_KERNEL_ISA_FOLDS_H_
#define OPTILING_KERNEL_ISA_FOLDS_H_

#include <span>

#include "api/reductions.h"
#include "machine/footprint.h"

namespace optiling_kernel {

struct Folded {
  uint64_t bits;
  int64_t index;  // of the first greatest or least element; NaN counts as both
};

// Packed elements, of which the mask may leave some out.
struct Elements {
  Type type;
  const void* values;
  int64_t count;
  LaneMask mask = {};
};

// Reduces each `group` elements to one of `results`. Floats are added as a tree of neighbours, and
// each partial sum is rounded to their type; integers are added in 64 bits. A group with no element
// gives 0 or an infinity.
void FoldGroups(ReduceType fold, const Elements& elements, int64_t group,
                std::span<Folded> results);

inline Folded FoldAll(ReduceType fold, const Elements& elements) {
  Folded result{};
  FoldGroups(fold, elements, elements.count, {&result, 1});
  return result;
}

// Adds rows of `width` elements lane by lane, one row after the other, and then those lanes as a
// tree.
uint64_t SumByLanes(const Elements& elements, int64_t width);
// Adds each row of `width` elements as a tree, and then those sums one after the other.
uint64_t SumByRows(const Elements& elements, int64_t width);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_FOLDS_H_
