// The mask register, and the three ways in which a call chooses its lanes.
#ifndef OPTILING_KERNEL_API_MASKS_H_
#define OPTILING_KERNEL_API_MASKS_H_

#include "macros.h"
#include "scalars.h"

namespace optiling_kernel {

// In blocks.
struct Strides {
  int64_t block = 1;
  int64_t repeat = 8;
};

// The lanes of a vector instruction, as its call gives them. `sets_mask` is the template argument
// isSetMask: without it the mask is the one that was set before.
struct LaneChoice {
  enum Form : uint8_t { kCount, kMask, kBitMask };
  Form form;
  bool sets_mask;
  int64_t lanes;         // the count, or the lanes of each repeat
  const uint64_t* bits;  // two words, the low one first
  int64_t repeats;       // before it is narrowed to the instruction's field
};

OPTILING_INLINE LaneChoice ByCount(int64_t count, bool sets_mask = true) {
  return {LaneChoice::kCount, sets_mask, count, nullptr, 0};
}
OPTILING_INLINE LaneChoice ByMask(uint64_t lanes, int64_t repeats, bool sets_mask = true) {
  return {LaneChoice::kMask, sets_mask, static_cast<int64_t>(lanes), nullptr, repeats};
}
OPTILING_INLINE LaneChoice ByMask(const uint64_t* bits, int64_t repeats, bool sets_mask = true) {
  return {LaneChoice::kBitMask, sets_mask, 0, bits, repeats};
}

void SetMaskBits(uint64_t high, uint64_t low);
// Sets the lowest `length` bits, whatever the mode.
void SetMaskLength(int64_t length);
void SetMaskCounts(bool counts);

}  // namespace optiling_kernel

namespace AscendC {

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {};

inline void SetMaskCount() { optiling_kernel::SetMaskCounts(true); }
inline void SetMaskNorm() { optiling_kernel::SetMaskCounts(false); }
inline void ResetMask() { optiling_kernel::SetMaskBits(~uint64_t{0}, ~uint64_t{0}); }

template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  optiling_kernel::SetMaskBits(high, low);
}
// Without MaskMode::COUNTER a length becomes that many set bits, also in counter mode.
template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  if constexpr (kMode == MaskMode::COUNTER) {
    optiling_kernel::SetMaskBits(0, static_cast<uint32_t>(length));
  } else {
    optiling_kernel::SetMaskLength(length);
  }
}

}  // namespace AscendC

inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
  optiling_kernel::SetMaskBits(high, low);
}

#endif  // OPTILING_KERNEL_API_MASKS_H_
