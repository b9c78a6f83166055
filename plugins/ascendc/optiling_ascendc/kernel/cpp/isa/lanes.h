// The lanes of a vector instruction. It works in repeats of 8 blocks of 32 bytes. Its count form is
// the same walk with adjacent blocks and repeats, which stops after `count` elements.
#ifndef OPTILING_KERNEL_ISA_LANES_H_
#define OPTILING_KERNEL_ISA_LANES_H_

#include "api/masks.h"
#include "isa/issue.h"

namespace optiling_kernel {

struct Lanes {
  int64_t width = 0;  // of a repeat
  int64_t repeats = 0;
  int64_t count = 0;  // of the whole walk, with the lanes that the mask leaves out
  LaneMask mask{};
  bool strided = false;  // a repeat form

  // Of an operand with elements of `bits`. The count form ignores the strides.
  Footprint Of(int bits, Strides strides = {}) const;
  // Of an operand that has no strides, such as the bits of a comparison.
  // In a repeat form it has room for whole repeats, as the strided operands do.
  Footprint Adjacent(int bits) const {
    return Footprint(bits, strided ? repeats * width : count).CutTo(count).Masked(mask);
  }
  // Whether a repeat uses a lane beyond its first block.
  bool TakesBlockStride(int bits) const;
};

// The repeats as their field of 8 bits holds them. It states that they fit, and tells the event.
int64_t NarrowRepeats(Issue& issue, int64_t repeats);
// States that a stride of `operand` fits its field of 8 bits, if the walk takes it.
void RequireByteStride(Issue& issue, const char* operand, const char* kind, int64_t given,
                       bool is_taken);

// Decodes a call's choice as the chip does, and leaves the mask register as the call does. It sets
// the event's repeats and width. A repeat has 256 bytes of the operand with the `widest_bits`.
Lanes LanesOf(Issue& issue, const LaneChoice& choice, int widest_bits);
// The same for an instruction that neither uses nor sets the mask register.
Lanes LanesWithoutMask(Issue& issue, const LaneChoice& choice, int widest_bits);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_LANES_H_
