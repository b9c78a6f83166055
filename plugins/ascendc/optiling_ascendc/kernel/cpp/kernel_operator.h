// optiling's stand-in for the Ascend C kernel interface. A kernel that is compiled against it runs
// on the host and records what it does. It accepts more than CANN's compiler would.
//
// No C library header is included here: kernels are named `exp`, `div` or `select`.
#ifndef OPTILING_KERNEL_OPERATOR_H_
#define OPTILING_KERNEL_OPERATOR_H_

#include "optiling_kernel/macros.h"

// A first pass only preprocesses the kernel, to find its entry and the declaration of its keys.
#ifndef OPTILING_SCAN
#include "optiling_kernel/copies.h"
#include "optiling_kernel/instructions.h"
#include "optiling_kernel/pipe.h"
#include "optiling_kernel/scalars.h"
#include "optiling_kernel/system.h"
#include "optiling_kernel/tensors.h"
#include "optiling_kernel/tiling.h"
#include "optiling_kernel/utilities.h"
#if __NPU_ARCH__ == 3510
#include "optiling_kernel/registers.h"
#include "optiling_kernel/simt.h"
#include "optiling_kernel/simt_math.h"
#endif
#endif

#endif  // OPTILING_KERNEL_OPERATOR_H_
