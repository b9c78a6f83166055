// What the control register says about results that overflow.
#ifndef OPTILING_KERNEL_ISA_CONTROL_H_
#define OPTILING_KERNEL_ISA_CONTROL_H_

#include "api/scalars.h"

namespace optiling_kernel {

// Whether results of this type become finite. Only floats of 16 bits or fewer can.
bool SaturatesFloats(Type type);
// What such a result becomes: the nearest finite value, or 0 for NaN.
double SaturatedFloat(double value, Type type);
// Whether integer arithmetic saturates. It usually wraps.
bool SaturatesIntegers();
// Whether a cast to an integer wraps. It usually saturates.
bool WrapsCasts();

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_CONTROL_H_
