// Casts between element types, and those that scale as they cast.
#ifndef OPTILING_KERNEL_API_CASTS_H_
#define OPTILING_KERNEL_API_CASTS_H_

#include "lane_call.h"

namespace AscendC {

// A scale, an offset and a sign for each of the 16 elements of a block.
struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float* scales, const int16_t* offsets, const bool* sign_modes) {
    __builtin_memcpy(vdeqScale, scales, sizeof(vdeqScale));
    __builtin_memcpy(vdeqOffset, offsets, sizeof(vdeqOffset));
    __builtin_memcpy(vdeqSignMode, sign_modes, sizeof(vdeqSignMode));
  }
  float vdeqScale[16] = {};
  int16_t vdeqOffset[16] = {};
  bool vdeqSignMode[16] = {};
};

}  // namespace AscendC

namespace optiling_kernel {

void RunCast(Op op, const LaneCall& call, RoundMode mode, Site site);

// How a cast from int16 to bytes goes. Each block of the source fills half a block.
struct Quantising {
  bool by_table;
  bool fills_second_half;
};
void RunCastDequant(Op op, const LaneCall& call, Quantising quantising, Site site);
void RunAddDeqRelu(const LaneCall& call, Site site);

void SetHalfScale(uint16_t bits);
void SetByteScale(float scale, int16_t offset, bool is_signed);
void SetScaleTable(const Tensor& table, const AscendC::VdeqInfo& entries, Site site);

}  // namespace optiling_kernel

namespace AscendC {

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
          uint32_t count) {
  RunCast(optiling_kernel::Op::Cast_Lanes, {.dst = dst, .src0 = src, OPTILING_BY_COUNT()},
          roundMode, OPTILING_SITE);
}

template <typename T, typename U, bool isSetMask = true, OPTILING_REPEAT_TYPES>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
          Mask mask, Repeats repeatTime, const UnaryRepeatParams& repeatParams) {
  RunCast(optiling_kernel::Op::Cast_Lanes, {.dst = dst, .src0 = src, OPTILING_BY_MASK}, roundMode,
          OPTILING_SITE);
}

#if __NPU_ARCH__ == 3510
template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  static_assert(roundMode >= RoundMode::CAST_RINT && roundMode <= RoundMode::CAST_TRUNC);
  RunCast(optiling_kernel::Op::Truncate_Lanes, {.dst = dst, .src0 = src, OPTILING_BY_COUNT()},
          roundMode, OPTILING_SITE);
}
#endif

inline void SetDeqScale(half scale) { optiling_kernel::SetHalfScale(scale.val); }
inline void SetDeqScale(float scale, int16_t offset, bool signMode) {
  optiling_kernel::SetByteScale(scale, offset, signMode);
}
template <typename T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& vdeqInfo) {
  optiling_kernel::SetScaleTable(vdeq, vdeqInfo, OPTILING_SITE);
}

// clang-format off
#define OPTILING_CAST_DEQUANT(name)                                                       \
  template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>          \
  void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {       \
    RunCastDequant(optiling_kernel::Op::name##_Dequant,                                   \
                   {.dst = dst, .src0 = src, OPTILING_BY_COUNT()},                        \
                   {.by_table = isVecDeq, .fills_second_half = halfBlock}, OPTILING_SITE); \
  }                                                                                       \
  template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true,          \
            bool halfBlock = true, OPTILING_REPEAT_TYPES>                                 \
  void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask,              \
            Repeats repeatTime, const UnaryRepeatParams& repeatParams) {                  \
    RunCastDequant(optiling_kernel::Op::name##_Dequant,                                   \
                   {.dst = dst, .src0 = src, OPTILING_BY_MASK},                           \
                   {.by_table = isVecDeq, .fills_second_half = halfBlock}, OPTILING_SITE); \
  }
// clang-format on
OPTILING_CAST_DEQUANT(CastDequant)
OPTILING_CAST_DEQUANT(CastDeq)
#undef OPTILING_CAST_DEQUANT

template <typename T, typename U>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                const int32_t& count) {
  optiling_kernel::RunAddDeqRelu({.dst = dst, .src0 = src0, .src1 = src1, OPTILING_BY_COUNT()},
                                 OPTILING_SITE);
}

template <typename T, typename U, bool isSetMask = true, OPTILING_REPEAT_TYPES>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                Mask mask, Repeats repeatTime, const BinaryRepeatParams& repeatParams) {
  optiling_kernel::RunAddDeqRelu({.dst = dst, .src0 = src0, .src1 = src1, OPTILING_BY_MASK},
                                 OPTILING_SITE);
}

template <bool isSetMask, OPTILING_REPEAT_TYPES>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                const LocalTensor<int32_t>& src1, Mask mask, Repeats repeatTime,
                const BinaryRepeatParams& repeatParams) {
  optiling_kernel::RunAddDeqRelu({.dst = dst, .src0 = src0, .src1 = src1, OPTILING_BY_MASK},
                                 OPTILING_SITE);
}

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_CASTS_H_
