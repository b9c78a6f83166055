// Sums, maxima and minima: of a whole vector, or of each repeat, block or pair.
#ifndef OPTILING_KERNEL_API_REDUCTIONS_H_
#define OPTILING_KERNEL_API_REDUCTIONS_H_

#include "instructions.h"
#include "mask_argument.h"
#include "tensors.h"

namespace AscendC {

enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX
};

}  // namespace AscendC

namespace optiling_kernel {

using AscendC::ReduceOrder;
using AscendC::ReduceType;
using ReduceMask = MaskArgument<int32_t>;

struct VectorReduction {
  ReduceType fold;
  const Tensor& dst;
  const Tensor& src;
  const Tensor& work;
  LaneChoice lanes;
  int32_t src_repeat_stride = 8;
  bool with_index = false;
};
void ReduceVector(Op op, const VectorReduction& call, Site site);

// The lanes that give one result.
enum class LaneGroup : uint8_t { kRepeat, kBlock, kPair };

struct GroupReduction {
  ReduceType fold;
  LaneGroup group;
  const Tensor& dst;
  const Tensor& src;
  LaneChoice lanes;
  int32_t dst_repeat_stride;  // in the results of one repeat
  int32_t src_block_stride;
  int32_t src_repeat_stride;
  ReduceOrder order;  // for the maxima and minima of repeats
};
void ReduceGroups(Op op, const GroupReduction& call, Site site);

// The bits of the register. A `type` of no bits stands for that of the reduction.
uint64_t LastSum(Op op, Type type, Site site);
struct ValueAndIndex {
  uint64_t value;
  uint64_t index;
};
ValueAndIndex LastExtreme(Op op, Type type, bool with_index, Site site);

template <typename T>
OPTILING_INLINE T FromRegister(uint64_t bits) {
  static_assert(sizeof(T) <= sizeof(bits));
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

// Only 3510 widens, and only the sums of a repeat's 16-bit integers.
template <typename T, typename U>
inline constexpr bool kSumsTo =
#if __NPU_ARCH__ == 3510
    std::is_same_v<U, int16_t>    ? std::is_same_v<T, int32_t>
    : std::is_same_v<U, uint16_t> ? std::is_same_v<T, uint32_t>
                                  :
#endif
                                  std::is_same_v<T, U>;

}  // namespace optiling_kernel

#define OPTILING_REDUCE_Total(name, op, value)                                       \
  template <typename T, bool isSetMask = true>                                       \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                    \
            const LocalTensor<T>& sharedTmpBuffer, int32_t count) {                  \
    ReduceVector(op,                                                                 \
                 {.fold = ReduceType::value,                                         \
                  .dst = dst,                                                        \
                  .src = src,                                                        \
                  .work = sharedTmpBuffer,                                           \
                  .lanes = optiling_kernel::ByCount(count, isSetMask)},              \
                 OPTILING_SITE);                                                     \
  }                                                                                  \
  template <typename T>                                                              \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                    \
            const LocalTensor<T>& sharedTmpBuffer, optiling_kernel::ReduceMask mask, \
            int32_t repeatTime, int32_t srcRepStride) {                              \
    ReduceVector(op,                                                                 \
                 {.fold = ReduceType::value,                                         \
                  .dst = dst,                                                        \
                  .src = src,                                                        \
                  .work = sharedTmpBuffer,                                           \
                  .lanes = mask.For(repeatTime),                                     \
                  .src_repeat_stride = srcRepStride},                                \
                 OPTILING_SITE);                                                     \
  }

#define OPTILING_REDUCE_Extreme(name, op, value)                                           \
  template <typename T>                                                                    \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                          \
            const LocalTensor<T>& sharedTmpBuffer, int32_t count, bool calIndex = false) { \
    ReduceVector(op,                                                                       \
                 {.fold = ReduceType::value,                                               \
                  .dst = dst,                                                              \
                  .src = src,                                                              \
                  .work = sharedTmpBuffer,                                                 \
                  .lanes = optiling_kernel::ByCount(count),                                \
                  .with_index = calIndex},                                                 \
                 OPTILING_SITE);                                                           \
  }                                                                                        \
  template <typename T>                                                                    \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                          \
            const LocalTensor<T>& sharedTmpBuffer, optiling_kernel::ReduceMask mask,       \
            int32_t repeatTime, int32_t srcRepStride, bool calIndex = false) {             \
    ReduceVector(op,                                                                       \
                 {.fold = ReduceType::value,                                               \
                  .dst = dst,                                                              \
                  .src = src,                                                              \
                  .work = sharedTmpBuffer,                                                 \
                  .lanes = mask.For(repeatTime),                                           \
                  .src_repeat_stride = srcRepStride,                                       \
                  .with_index = calIndex},                                                 \
                 OPTILING_SITE);                                                           \
  }

// The body of the forms below, whose parameters have the same names in different orders.
#define OPTILING_REDUCE_GROUPS(op, reduce_type, lane_group, reduce_order) \
  ReduceGroups(op,                                                        \
               {.fold = reduce_type,                                      \
                .group = optiling_kernel::LaneGroup::lane_group,          \
                .dst = dst,                                               \
                .src = src,                                               \
                .lanes = mask.For(repeatTime, isSetMask),                 \
                .dst_repeat_stride = dstRepStride,                        \
                .src_block_stride = srcBlkStride,                         \
                .src_repeat_stride = srcRepStride,                        \
                .order = reduce_order},                                   \
               OPTILING_SITE)

#define OPTILING_REDUCE_Repeats(name, op, value)                                        \
  template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>       \
    requires(reduceType == ReduceType::SUM ? optiling_kernel::kSumsTo<T, U>             \
                                           : std::is_same_v<T, U>)                      \
  void name(const LocalTensor<T>& dst, const LocalTensor<U>& src,                       \
            optiling_kernel::ReduceMask mask, int32_t repeatTime, int32_t dstRepStride, \
            int32_t srcBlkStride, int32_t srcRepStride,                                 \
            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                       \
    OPTILING_REDUCE_GROUPS(op, reduceType, kRepeat, order);                             \
  }

#define OPTILING_REDUCE_PARTS(name, op, lane_group, takes_type)                         \
  template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>       \
    requires(std::is_same_v<T, U> && (takes_type))                                      \
  void name(const LocalTensor<T>& dst, const LocalTensor<U>& src,                       \
            optiling_kernel::ReduceMask mask, int32_t repeatTime, int32_t dstRepStride, \
            int32_t srcBlkStride, int32_t srcRepStride) {                               \
    OPTILING_REDUCE_GROUPS(op, reduceType, lane_group, ReduceOrder::ORDER_ONLY_VALUE);  \
  }
#define OPTILING_REDUCE_Blocks(name, op, value) OPTILING_REDUCE_PARTS(name, op, kBlock, true)
#define OPTILING_REDUCE_Pairs(name, op, value) \
  OPTILING_REDUCE_PARTS(name, op, kPair, reduceType == ReduceType::SUM)

#define OPTILING_REDUCE_RepeatSums(name, op, value)                                        \
  template <typename T, bool isSetMask = true, typename U = T>                             \
    requires optiling_kernel::kSumsTo<U, T>                                                \
  void name(const LocalTensor<U>& dst, const LocalTensor<T>& src,                          \
            optiling_kernel::ReduceMask mask, int32_t repeatTime, int32_t dstRepStride,    \
            int32_t srcBlkStride, int32_t srcRepStride) {                                  \
    OPTILING_REDUCE_GROUPS(op, ReduceType::value, kRepeat, ReduceOrder::ORDER_ONLY_VALUE); \
  }

#define OPTILING_REDUCE_RepeatExtremes(name, op, value)                                 \
  template <typename T, bool isSetMask = true>                                          \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                       \
            optiling_kernel::ReduceMask mask, int32_t repeatTime, int32_t dstRepStride, \
            int32_t srcBlkStride, int32_t srcRepStride,                                 \
            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                       \
    OPTILING_REDUCE_GROUPS(op, ReduceType::value, kRepeat, order);                      \
  }

#define OPTILING_REDUCE_StridedSums(name, op, value)                                          \
  template <typename T, bool isSetMask = true, typename U = T>                                \
    requires optiling_kernel::kSumsTo<U, T>                                                   \
  void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, int32_t repeatTime,         \
            optiling_kernel::ReduceMask mask, int32_t /*dstBlkStride*/, int32_t srcBlkStride, \
            int32_t dstRepStride, int32_t srcRepStride) {                                     \
    OPTILING_REDUCE_GROUPS(op, ReduceType::value, kRepeat, ReduceOrder::ORDER_ONLY_VALUE);    \
  }

#define OPTILING_REDUCE_EACH(name, op, value, lane_group)                                     \
  template <typename T, bool isSetMask = true>                                                \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,         \
            optiling_kernel::ReduceMask mask, int32_t dstRepStride, int32_t srcBlkStride,     \
            int32_t srcRepStride) {                                                           \
    OPTILING_REDUCE_GROUPS(op, ReduceType::value, lane_group, ReduceOrder::ORDER_ONLY_VALUE); \
  }
#define OPTILING_REDUCE_EachBlock(name, op, value) OPTILING_REDUCE_EACH(name, op, value, kBlock)
#define OPTILING_REDUCE_EachPair(name, op, value) OPTILING_REDUCE_EACH(name, op, value, kPair)

#define OPTILING_REDUCE_LastSum(name, op, value)                  \
  template <typename T>                                           \
  T name() {                                                      \
    return optiling_kernel::FromRegister<T>(                      \
        LastSum(op, optiling_kernel::kTypeOf<T>, OPTILING_SITE)); \
  }

#define OPTILING_REDUCE_LastExtreme(name, op, unused)                                     \
  template <typename T>                                                                   \
  void name(T& maxMinValue, T& maxMinIndex) {                                             \
    const auto last = LastExtreme(op, optiling_kernel::kTypeOf<T>, true, OPTILING_SITE);  \
    maxMinValue = optiling_kernel::FromRegister<T>(last.value);                           \
    maxMinIndex = optiling_kernel::FromRegister<T>(last.index);                           \
  }                                                                                       \
  template <typename T>                                                                   \
  void name(T& maxMinValue) {                                                             \
    const auto last = LastExtreme(op, optiling_kernel::kTypeOf<T>, false, OPTILING_SITE); \
    maxMinValue = optiling_kernel::FromRegister<T>(last.value);                           \
  }

namespace AscendC {

#define OPTILING_INSTRUCTION(name, form, pipe, cost, dtypes, value) \
  OPTILING_REDUCE_##form(name, optiling_kernel::Op::name##_##form, value)
#include "../isa/rows/reductions.def"
#undef OPTILING_INSTRUCTION

// The whole register, which the kernel reinterprets.
inline int64_t GetAccVal() {
  return static_cast<int64_t>(LastSum(optiling_kernel::Op::GetAccVal_LastSum, {}, OPTILING_SITE));
}

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_REDUCTIONS_H_
