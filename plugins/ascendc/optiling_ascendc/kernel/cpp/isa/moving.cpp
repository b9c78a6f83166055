#include "isa/moving.h"

#include <cstring>
#include <vector>

namespace optiling_kernel {
namespace {

// Packs or unpacks a whole walk of single elements. `Load` would divide to find each of them.
template <typename Word, bool kPacks>
void WalkElements(const Operand& operand, uint8_t* packed) {
  const Footprint& footprint = operand.footprint;
  const Loop inner = footprint.loops[0];
  const int64_t* places = footprint.depth == 1 ? footprint.offsets : nullptr;
  uint8_t* const start = StartOf(operand);
  for (int64_t first = 0; first < footprint.count; first += inner.count) {
    uint8_t* row = places != nullptr ? start : start + footprint.BitOf(first) / 8 - footprint.first;
    for (int64_t at = 0; at < std::min(inner.count, footprint.count - first); ++at) {
      uint8_t* element = row + (places != nullptr ? places[at] : at * inner.pitch);
      uint8_t* copy = packed + (first + at) * sizeof(Word);
      std::memcpy(kPacks ? copy : element, kPacks ? element : copy, sizeof(Word));
    }
  }
}

template <bool kPacks>
bool WalkQuickly(const Operand& operand, uint8_t* packed) {
  const Footprint& footprint = operand.footprint;
  if (footprint.run != 1 || footprint.depth == 0 || footprint.mask.period != 0) {
    return false;
  }
  if (footprint.bits == 16) {
    WalkElements<uint16_t, kPacks>(operand, packed);
  } else if (footprint.bits == 32) {
    WalkElements<uint32_t, kPacks>(operand, packed);
  }
  return footprint.bits == 16 || footprint.bits == 32;
}

}  // namespace

void MoveElements(const Operand& dst, const Operand& src) {
  const int64_t count = dst.footprint.count;
  if (count <= 0) {
    return;
  }
  std::vector<uint8_t> packed(CeilDiv(count * dst.footprint.bits, 8));
  if (!WalkQuickly<true>(src, packed.data())) {
    Load(src, 0, count, packed.data());
  }
  if (!WalkQuickly<false>(dst, packed.data())) {
    Store(dst, 0, count, packed.data());
  }
}

}  // namespace optiling_kernel
