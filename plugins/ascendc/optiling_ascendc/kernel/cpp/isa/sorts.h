// The records that sorts work on.
#ifndef OPTILING_KERNEL_ISA_SORTS_H_
#define OPTILING_KERNEL_ISA_SORTS_H_

#include "api/scalars.h"

namespace optiling_kernel {

inline constexpr int64_t kSortedGroup = 32;
inline constexpr int kMergedQueues = 4;
inline constexpr int kRecordBits = 64;

// Whether its score is the greater. NaN comes first.
bool RecordPrecedes(uint64_t record, uint64_t other, Type type);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_SORTS_H_
