// Moves whose places depend on values: Gather, Gatherb and Scatter.
#include <vector>

#include "api/moves.h"
#include "isa/lanes.h"
#include "isa/moving.h"

namespace optiling_kernel {
namespace {

// The operand that the offsets point into.
struct Indexed {
  const char* name;
  Use use;
  const Tensor& tensor;
  uint32_t base;
  int64_t run;  // the elements at each offset
};

// The bytes from the tensor's start that the offsets give. Addresses have 32 bits, so a negative
// offset steps back.
std::vector<int64_t> PlacesOf(const Operand& offsets, uint32_t base) {
  std::vector<uint32_t> values(offsets.footprint.count);
  Load(offsets, 0, offsets.footprint.count, values.data());
  std::vector<int64_t> places(values.size());
  for (size_t lane = 0; lane < values.size(); ++lane) {
    places[lane] = static_cast<int32_t>(base + values[lane]);
  }
  return places;
}

// `places` keeps what the operand's footprint points to.
Operand& DeclareIndexed(Issue& issue, const Indexed& indexed, const Operand& offsets,
                        std::vector<int64_t>& places) {
  const int bits = indexed.tensor.element.bits;
  const int64_t unit = CeilDiv(indexed.run * bits, 8);
  const int64_t count = offsets.footprint.count;
  issue.Require(count == 0 || indexed.base % unit == 0, "misaligned", "gets a base address of ",
                indexed.base, ", which is no multiple of ", unit, " bytes");
  if (offsets.bounds.IsEmpty() || !Runs(issue)) {
    return issue.Local(indexed.name, indexed.use, indexed.tensor, {bits, 0});
  }
  if (!issue.Knows(offsets, "the places that Gather and Scatter reach")) {
    Operand& operand = issue.Local(indexed.name, indexed.use, indexed.tensor, {bits, 1});
    operand.flow = Flow::kMixed;
    return operand;
  }
  places = PlacesOf(offsets, indexed.base);
  // The newer architectures keep the number of an 8-bit or 16-bit element in 16 bits.
  const bool narrow = (Architecture() == 3510 || Architecture() == 3002) && unit <= 2;
  const int64_t reach = narrow ? unit << 16 : INT64_MAX;
  int64_t misaligned = 0;
  int64_t too_far = 0;
  for (int64_t lane = count - 1; lane >= 0; --lane) {
    if (offsets.footprint.mask.Has(lane)) {
      const int64_t offset = places[lane] - indexed.base;
      misaligned = (offset & (unit - 1)) != 0 ? offset : misaligned;
      too_far = offset >= reach ? offset : too_far;
    }
  }
  issue.Require(misaligned == 0, "misaligned", "gets an offset of ", misaligned,
                ", which is no multiple of ", unit, " bytes");
  issue.Require(too_far == 0, "instruction-limit", "gets an offset of ", too_far,
                ", but for this type takes only offsets below ", reach);
  return issue.Local(
      indexed.name, indexed.use, indexed.tensor,
      Footprint(bits, indexed.run).At(places.data(), count).Masked(offsets.footprint.mask));
}

// A repeat of bytes has only 128 lanes.
Lanes IndexedLanes(Issue& issue, const IndexedMove& call) {
  const Type type = call.src.element;
  const Lanes lanes = LanesOf(issue, call.lanes, std::max<int>(type.bits, 16));
  issue.event.typing = TypingOfMove(type, lanes.strided);
  return lanes;
}

// A place that two lanes write, or -1.
int64_t RepeatedPlace(const std::vector<int64_t>& places, const LaneMask& mask) {
  std::vector<int64_t> used;
  for (int64_t lane = 0; lane < std::ssize(places); ++lane) {
    if (mask.Has(lane)) {
      used.push_back(places[lane]);
    }
  }
  std::ranges::sort(used);
  const auto repeated = std::ranges::adjacent_find(used);
  return repeated == used.end() ? -1 : *repeated;
}

}  // namespace

void GatherElements(Op op, const IndexedMove& call, Site site) {
  Issue issue(op, site);
  const Lanes lanes = IndexedLanes(issue, call);
  const Operand& offsets = issue.Read("srcOffset", call.offsets, lanes.Adjacent(32));
  std::vector<int64_t> places;
  Operand& src = DeclareIndexed(issue, {"src", Use::kRead, call.src, call.base, 1}, offsets, places);
  src.overlap = Overlap::kDiscouraged;
  const Operand& dst =
      issue.Write("dst", call.dst, lanes.Of(call.dst.element.bits, {1, call.repeat_stride}));
  if (issue.Emit() && !places.empty()) {
    MoveElements(dst, src);
  }
}

void ScatterElements(Op op, const IndexedMove& call, Site site) {
  Issue issue(op, site);
  const Lanes lanes = IndexedLanes(issue, call);
  Operand& offsets = issue.Read("dstOffset", call.offsets, lanes.Adjacent(32));
  offsets.flow = Flow::kSteers;
  const Operand& src =
      issue.Read("src", call.src, lanes.Of(call.src.element.bits, {1, call.repeat_stride}));
  std::vector<int64_t> places;
  const Operand& dst =
      DeclareIndexed(issue, {"dst", Use::kWrite, call.dst, call.base, 1}, offsets, places);
  // Kernels send lanes that they do not want to one spare place.
  const int64_t repeated = RepeatedPlace(places, lanes.mask);
  issue.Advise(repeated < 0, "instruction-limit", "writes byte ", repeated,
               " of dst from several lanes, and which of them wins is not defined");
  if (issue.Emit() && !places.empty()) {
    MoveElements(dst, src);
  }
}

void GatherBlocks(Op op, const BlockGather& call, Site site) {
  constexpr int64_t kBlocks = kRepeatBytes / kBlockBytes;
  Issue issue(op, site);
  const Type type = call.src.element;
  const int64_t in_block = 8 * kBlockBytes / type.bits;
  const int64_t repeats = NarrowRepeats(issue, call.repeats);
  issue.event.typing = TypingByWidth(type, type.bits == 16 || type.bits == 32);
  issue.event.width = kBlocks * in_block;
  const Operand& offsets = issue.Read("offset", call.offsets, {32, repeats * kBlocks});
  std::vector<int64_t> places;
  Operand& src = DeclareIndexed(issue, {"src", Use::kRead, call.src, 0, in_block}, offsets, places);
  src.overlap = Overlap::kDiscouraged;
  const int64_t block_stride = std::max<int64_t>(call.strides.dstBlkStride, 1);
  const Operand& dst = issue.Write("dst", call.dst,
                                   Footprint(type.bits, in_block)
                                       .Repeat(kBlocks, block_stride * kBlockBytes)
                                       .Repeat(repeats, call.strides.dstRepStride * kBlockBytes));
  if (issue.Emit() && !places.empty()) {
    MoveElements(dst, src);
  }
}

}  // namespace optiling_kernel
