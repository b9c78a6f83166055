#ifndef OPTILING_KERNEL_API_MASK_ARGUMENT_H_
#define OPTILING_KERNEL_API_MASK_ARGUMENT_H_

#include "masks.h"

namespace optiling_kernel {

// The mask of a repeat form: a number of lanes, of the type that CANN gives it, or an array of
// bits.
template <typename Count>
class MaskArgument {
 public:
  OPTILING_INLINE MaskArgument(Count lanes) : lanes_(lanes) {}
  // A template, so that the literal 0 is a number.
  template <typename Word>
    requires std::is_same_v<Word, uint64_t>
  OPTILING_INLINE MaskArgument(const Word* bits) : bits_(bits) {}

  OPTILING_INLINE LaneChoice For(int64_t repeats, bool sets_mask = true) const {
    return bits_ != nullptr ? ByMask(bits_, repeats, sets_mask)
                            : ByMask(static_cast<uint64_t>(lanes_), repeats, sets_mask);
  }

 private:
  Count lanes_ = 0;
  const uint64_t* bits_ = nullptr;
};

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_API_MASK_ARGUMENT_H_
