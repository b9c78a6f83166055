// Filling a tensor with one value, or with values that count up.
#ifndef OPTILING_KERNEL_API_FILLS_H_
#define OPTILING_KERNEL_API_FILLS_H_

#include "lane_call.h"

namespace optiling_kernel {

void RunDuplicate(const LaneCall& call, Site site);
void RunCountUp(const LaneCall& call, Site site);

}  // namespace optiling_kernel

namespace AscendC {

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, const int32_t& count) {
  using namespace optiling_kernel;
  RunDuplicate({.dst = dst, .src0 = ScalarOf(scalarValue), .lanes = ByCount(count)}, OPTILING_SITE);
}

template <typename T, bool isSetMask = true, OPTILING_REPEAT_TYPES,
          optiling_kernel::ByteArgument Stride>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, Mask mask, Repeats repeatTime,
               uint16_t dstBlockStride, Stride dstRepeatStride) {
  using namespace optiling_kernel;
  RunDuplicate({.dst = dst,
                .src0 = ScalarOf(scalarValue),
                .lanes = ByMask(mask, repeatTime, isSetMask),
                .strides = {dstBlockStride, ByteField(dstRepeatStride)}},
               OPTILING_SITE);
}

#if __NPU_ARCH__ == 3510
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {
  using namespace optiling_kernel;
  RunDuplicate({.dst = dst, .src0 = {src, LaneSource::kFirstElement}, .lanes = ByCount(count)},
               OPTILING_SITE);
}
#endif

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, uint32_t count) {
  using namespace optiling_kernel;
  RunCountUp({.dst = dst, .src0 = ScalarOf(firstValue), .lanes = ByCount(count)}, OPTILING_SITE);
}

template <typename T, OPTILING_REPEAT_TYPES, optiling_kernel::ByteArgument Stride>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, Mask mask, Repeats repeatTime,
                    uint16_t dstBlkStride, Stride dstRepStride) {
  using namespace optiling_kernel;
  RunCountUp({.dst = dst,
              .src0 = ScalarOf(firstValue),
              .lanes = ByMask(mask, repeatTime),
              .strides = {dstBlkStride, ByteField(dstRepStride)}},
             OPTILING_SITE);
}

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_FILLS_H_
