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

int64_t WidthOfRepeat(int bits) { return std::max<int64_t>(8 * kRepeatBytes / bits, 1); }

// Completes the lanes, and tells the event of them.
Lanes WalkOfLanes(Issue& issue, Lanes lanes) {
  lanes.repeats = CeilDiv(lanes.count, lanes.width);
  issue.event.repeats = lanes.repeats;
  issue.event.width = lanes.width;
  return lanes;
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

bool Lanes::TakesBlockStride(int bits) const {
  int64_t reach = std::min(count, width);
  while (reach > 0 && !mask.Has(reach - 1)) {
    --reach;
  }
  return reach * bits > 8 * kBlockBytes;
}

int64_t NarrowRepeats(Issue& issue, int64_t repeats) {
  const int64_t narrowed = static_cast<uint8_t>(repeats);
  issue.Require(narrowed == repeats, "integer-wrap", "gets ", repeats, " repeats, which wrap to ",
                narrowed, " in 8 bits");
  return issue.event.repeats = narrowed;
}

void RequireByteStride(Issue& issue, const char* operand, const char* kind, int64_t given,
                       bool is_taken) {
  const int64_t narrowed = static_cast<uint8_t>(given);
  issue.Require(narrowed == given || !is_taken, "integer-wrap", "gets a ", kind, " stride of ",
                given, " for ", operand, ", which wraps to ", narrowed, " in 8 bits");
}

Lanes LanesWithoutMask(Issue& issue, const LaneChoice& choice, int widest_bits) {
  const int64_t width = WidthOfRepeat(widest_bits);
  const bool strided = choice.form != LaneChoice::kCount;
  const int64_t count =
      strided ? NarrowRepeats(issue, choice.repeats) * width : static_cast<uint32_t>(choice.lanes);
  return WalkOfLanes(issue, {.width = width, .count = count, .strided = strided});
}

Lanes LanesOf(Issue& issue, const LaneChoice& choice, int widest_bits) {
  const bool strided = choice.form != LaneChoice::kCount;
  // These two architectures have no mask outside the repeat forms.
  if (!strided && (Architecture() == 3510 || Architecture() == 3002)) {
    return LanesWithoutMask(issue, choice, widest_bits);
  }
  if (!strided && choice.sets_mask) {
    SetMaskCounts(false);
    SetMaskBits(~uint64_t{0}, ~uint64_t{0});
    return LanesWithoutMask(issue, choice, widest_bits);
  }
  const int64_t width = WidthOfRepeat(widest_bits);
  if (choice.sets_mask) {
    SetMask(issue, choice, width);
  }
  const Modes& modes = CurrentModes();
  if (modes.mask_counts) {
    return WalkOfLanes(
        issue, {.width = width, .count = static_cast<uint32_t>(modes.mask[0]), .strided = strided});
  }
  return WalkOfLanes(issue, {.width = width,
                             .count = (strided ? NarrowRepeats(issue, choice.repeats) : 1) * width,
                             .mask = MaskOf(modes, width),
                             .strided = strided});
}

void SetMaskBits(uint64_t high, uint64_t low) {
  uint64_t* mask = CurrentModes().mask;
  mask[0] = low;
  mask[1] = high;
}

void SetMaskLength(int64_t length) { SetMaskBits(LowBits(length - 64), LowBits(length)); }

void SetMaskCounts(bool counts) { CurrentModes().mask_counts = counts; }

}  // namespace optiling_kernel
