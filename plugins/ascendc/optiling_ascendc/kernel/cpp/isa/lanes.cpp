#include "isa/lanes.h"

namespace optiling_kernel {
namespace {

constexpr uint64_t LowBits(int64_t count) {
  return count <= 0 ? 0 : count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// The register's two words serve the 256 lanes of bytes twice.
LaneMask MaskOf(const Modes& modes, int64_t width) {
  const uint64_t low = modes.mask[0] & LowBits(width);
  const uint64_t high = modes.mask[1] & LowBits(width - 64);
  const bool full = low == LowBits(width) && high == LowBits(width - 64);
  return full ? LaneMask{} : LaneMask{width, {low, high, low, high}};
}

void SetMask(Issue& issue, const LaneChoice& choice, int64_t width) {
  if (choice.form == LaneChoice::kBitMask) {
    SetMaskBits(choice.bits[1], choice.bits[0]);
  } else if (CurrentModes().mask_counts) {
    SetMaskBits(0, choice.lanes);
  } else {
    issue.Advise(choice.lanes >= 0 && choice.lanes <= width, "instruction-limit", "gets a mask of ",
                 choice.lanes, " lanes, but a repeat has ", width);
    SetMaskLength(choice.lanes);
  }
}

}  // namespace

Footprint Lanes::Of(int bits, Strides strides) const {
  const int64_t in_block = 8 * kBlockBytes / bits;
  const bool whole_repeats = strides.block == 1 || width <= in_block;
  if (!strided || (whole_repeats && strides.repeat * in_block == width)) {
    return Adjacent(bits);
  }
  Footprint footprint(bits, whole_repeats ? width : in_block);
  if (!whole_repeats) {
    footprint.Repeat(width / in_block, strides.block * kBlockBytes);
  }
  return footprint.Repeat(repeats, strides.repeat * kBlockBytes).CutTo(count).Masked(mask);
}

Lanes LanesOf(Issue& issue, const LaneChoice& choice, int widest_bits) {
  Modes& modes = CurrentModes();
  Lanes lanes;
  lanes.width = std::max<int64_t>(8 * kRepeatBytes / widest_bits, 1);
  lanes.strided = choice.form != LaneChoice::kCount;
  // These two architectures have no mask outside the repeat forms.
  const bool ignores_mask = Architecture() == 3510 || Architecture() == 3002;
  if (!lanes.strided && (choice.sets_mask || ignores_mask)) {
    lanes.count = static_cast<uint32_t>(choice.lanes);
    if (!ignores_mask) {
      SetMaskCounts(false);
      SetMaskBits(~uint64_t{0}, ~uint64_t{0});
    }
  } else {
    if (choice.sets_mask) {
      SetMask(issue, choice, lanes.width);
    }
    if (modes.mask_counts) {
      lanes.count = static_cast<uint32_t>(modes.mask[0]);
    } else {
      const int64_t repeats = lanes.strided ? static_cast<uint8_t>(choice.repeats) : 1;
      issue.Require(!lanes.strided || repeats == choice.repeats, "integer-wrap", "gets ",
                    choice.repeats, " repeats, which wrap to ", repeats, " in 8 bits");
      lanes.count = repeats * lanes.width;
      lanes.mask = MaskOf(modes, lanes.width);
    }
  }
  lanes.repeats = CeilDiv(lanes.count, lanes.width);
  issue.event.repeats = lanes.repeats;
  issue.event.width = lanes.width;
  return lanes;
}

void SetMaskBits(uint64_t high, uint64_t low) {
  uint64_t* mask = CurrentModes().mask;
  mask[0] = low;
  mask[1] = high;
}

void SetMaskLength(int64_t length) { SetMaskBits(LowBits(length - 64), LowBits(length)); }

void SetMaskCounts(bool counts) { CurrentModes().mask_counts = counts; }

}  // namespace optiling_kernel
