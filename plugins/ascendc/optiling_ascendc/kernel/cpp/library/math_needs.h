// What a math routine needs besides its operands, and whether it may work in place.
#ifndef OPTILING_KERNEL_LIBRARY_MATH_NEEDS_H_
#define OPTILING_KERNEL_LIBRARY_MATH_NEEDS_H_

#include "api/routines/math.h"
#include "library/routine.h"

namespace optiling_kernel {

struct MathNeeds {
  ScratchNeed scratch;
  Overlap overlap = Overlap::kDiscouraged;  // of a source with the destination
  bool destroys_source = false;
  bool divides_by_dst = false;  // as its last step, so that in place it gives 1
};

// For `count` elements of the sources' `type`.
MathNeeds NeedsOf(Op op, const MathCall& call, Type type, int64_t count);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_LIBRARY_MATH_NEEDS_H_
