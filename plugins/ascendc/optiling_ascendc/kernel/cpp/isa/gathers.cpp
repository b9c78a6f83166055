// Moves whose places depend on values: Gather, Gatherb and Scatter.
#include <vector>

#include "api/moves.h"
#include "isa/lanes.h"
#include "isa/moving.h"
#include "machine/machine.h"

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

// Where the lanes of an instruction read or write.
struct Places {
  std::vector<int64_t> bytes;        // from the tensor's start; empty if they are not known
  std::vector<int64_t> spare_lanes;  // of a gather; they give unwritten bytes
};

// Addresses have 32 bits, so a negative offset steps back. A gather's spare lanes often hold no
// offset, and their results are dropped. They borrow the place of another lane.
Places PlacesOf(const Operand& offsets, const Indexed& indexed) {
  const int64_t count = offsets.footprint.count;
  const uint32_t unwritten = machine->launch.poison * 0x01010101U;
  std::vector<uint32_t> values(count);
  Load(offsets, 0, count, values.data());
  Places places{std::vector<int64_t>(count), {}};
  int64_t borrowed = indexed.base;
  for (int64_t lane = 0; lane < count; ++lane) {
    if (values[lane] == unwritten && unwritten != 0 && indexed.use == Use::kRead) {
      places.spare_lanes.push_back(lane);
    } else {
      borrowed = static_cast<int32_t>(indexed.base + values[lane]);
    }
    places.bytes[lane] = borrowed;
  }
  return places;
}

// What was computed from unwritten offsets is one odd value in a gather's later lanes, and is only
// a warning.
void RequireOffsets(Issue& issue, const Indexed& indexed, const Places& places,
                    const LaneMask& mask, int64_t unit) {
  // The newer architectures keep the number of an 8-bit or 16-bit element in 16 bits.
  const bool narrow = (Architecture() == 3510 || Architecture() == 3002) && unit <= 2;
  const int64_t reach = narrow ? unit << 16 : INT64_MAX;
  int64_t misaligned = 0;
  int64_t too_far = 0;
  bool is_fault = indexed.use == Use::kWrite;
  for (int64_t lane = 0; lane < std::ssize(places.bytes); ++lane) {
    const int64_t offset = places.bytes[lane] - indexed.base;
    if ((offset & (unit - 1)) != 0 && mask.Has(lane)) {
      misaligned = misaligned == 0 ? offset : misaligned;
      is_fault = is_fault || lane == 0 || offset != misaligned;
    } else if (offset >= reach && too_far == 0 && mask.Has(lane)) {
      too_far = offset;
    }
  }
  if (misaligned != 0) {
    const std::string message =
        Text("gets an offset of ", misaligned, ", which is no multiple of ", unit, " bytes");
    issue.Require(!is_fault, "misaligned", message);
    issue.Advise(is_fault, "misaligned", message);
  }
  issue.Require(too_far == 0 || too_far >= indexed.tensor.size_in_bytes, "instruction-limit",
                "gets an offset of ", too_far, ", but for this type takes only those below ",
                reach);
}

// `places` keeps what the operand's footprint points to.
Operand& DeclareIndexed(Issue& issue, const Indexed& indexed, const Operand& offsets,
                        Places& places) {
  const int bits = indexed.tensor.element.bits;
  const int64_t unit = CeilDiv(indexed.run * bits, 8);
  const Footprint& lanes = offsets.footprint;
  if (offsets.bounds.IsEmpty() || !Runs(issue)) {
    return issue.Local(indexed.name, indexed.use, indexed.tensor, {bits, 0});
  }
  issue.Require(indexed.base % unit == 0, "misaligned", "gets a base address of ", indexed.base,
                ", which is no multiple of ", unit, " bytes");
  if (!issue.Knows(offsets, "the places that Gather and Scatter reach")) {
    Operand& operand = issue.Local(indexed.name, indexed.use, indexed.tensor, {bits, 1});
    operand.flow = Flow::kMixed;
    return operand;
  }
  places = PlacesOf(offsets, indexed);
  RequireOffsets(issue, indexed, places, lanes.mask, unit);
  return issue.Local(
      indexed.name, indexed.use, indexed.tensor,
      Footprint(bits, indexed.run).At(places.bytes.data(), lanes.count).Masked(lanes.mask));
}

// A lane that points outside the memory gives unwritten bytes too.
void GatherValues(const Operand& dst, const Operand& src, Places& places) {
  const int64_t run = src.footprint.run;
  const int64_t last = src.memory->nbytes - CeilDiv(run * src.footprint.bits, 8);
  for (int64_t lane = 0; lane < std::ssize(places.bytes); ++lane) {
    if (const int64_t address = src.start + places.bytes[lane]; address < 0 || address > last) {
      places.bytes[lane] = -src.start;
      places.spare_lanes.push_back(lane);
    }
  }
  MoveElements(dst, src);
  uint8_t unwritten[kBlockBytes];
  std::ranges::fill(unwritten, machine->launch.poison);
  for (const int64_t lane : places.spare_lanes) {
    Store(dst, lane * run, run, unwritten);
  }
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
  Operand& offsets = issue.Read("srcOffset", call.offsets, lanes.Adjacent(32));
  offsets.overlap = Overlap::kByLane;
  Places places;
  Operand& src =
      DeclareIndexed(issue, {"src", Use::kRead, call.src, call.base, 1}, offsets, places);
  src.overlap = Overlap::kDiscouraged;
  const Operand& dst =
      issue.Write("dst", call.dst, lanes.Of(call.dst.element.bits, {1, call.repeat_stride}));
  if (issue.Emit() && !places.bytes.empty()) {
    GatherValues(dst, src, places);
  }
}

void ScatterElements(Op op, const IndexedMove& call, Site site) {
  Issue issue(op, site);
  const Lanes lanes = IndexedLanes(issue, call);
  Operand& offsets = issue.Read("dstOffset", call.offsets, lanes.Adjacent(32));
  offsets.flow = Flow::kSteers;
  RequireByteStride(issue, "src", "repeat", call.repeat_stride, lanes.repeats > 1);
  const Strides strides{1, static_cast<uint8_t>(call.repeat_stride)};
  Operand& src = issue.Read("src", call.src, lanes.Of(call.src.element.bits, strides));
  src.overlap = offsets.overlap = Overlap::kByLane;
  Places places;
  const Operand& dst =
      DeclareIndexed(issue, {"dst", Use::kWrite, call.dst, call.base, 1}, offsets, places);
  // Kernels send lanes that they do not want to one spare place.
  const int64_t repeated = RepeatedPlace(places.bytes, lanes.mask);
  issue.Advise(repeated < 0, "instruction-limit", "writes byte ", repeated,
               " of dst from several lanes, and which of them wins is not defined");
  if (issue.Emit() && !places.bytes.empty()) {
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
  Operand& offsets = issue.Read("offset", call.offsets, {32, repeats * kBlocks});
  offsets.overlap = Overlap::kByLane;
  Places places;
  Operand& src = DeclareIndexed(issue, {"src", Use::kRead, call.src, 0, in_block}, offsets, places);
  src.overlap = Overlap::kDiscouraged;
  RequireByteStride(issue, "dst", "block", call.strides.dstBlkStride.given, repeats > 0);
  const int64_t block_stride = std::max<int64_t>(call.strides.dstBlkStride, 1);
  const Operand& dst = issue.Write("dst", call.dst,
                                   Footprint(type.bits, in_block)
                                       .Repeat(kBlocks, block_stride * kBlockBytes)
                                       .Repeat(repeats, call.strides.dstRepStride * kBlockBytes));
  if (issue.Emit() && !places.bytes.empty()) {
    GatherValues(dst, src, places);
  }
}

}  // namespace optiling_kernel
