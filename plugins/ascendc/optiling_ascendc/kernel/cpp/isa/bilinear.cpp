// BilinearInterpolation. Each row of the destination is one repeat: a weighted sum of repeats
// whose blocks are gathered by their offsets.
#include <vector>

#include "api/arithmetic.h"
#include "isa/lane_issue.h"

namespace optiling_kernel {
namespace {

constexpr int64_t kBlocksOfATerm = kRepeatBytes / kBlockBytes;

int64_t BilinearScratchBytes(int64_t blocks, int64_t weights) {
  switch (Architecture()) {
    case 3510:
      return 0;
    case 2002:
      return blocks * static_cast<int64_t>(sizeof(uint32_t));
    default:  // the gathered blocks, and a block for each weight
      return (blocks + weights) * kBlockBytes;
  }
}

}  // namespace

void RunBilinear(const BilinearCall& call, Site site) {
  std::vector<int64_t> places;
  LaneIssue issue(Op::BilinearInterpolation_Blocks, site);
  const Type type = call.dst.element;
  const Lanes& lanes = issue.lanes = LanesOf(issue, call.lanes, type.bits);
  const int64_t in_block = lanes.width / kBlocksOfATerm;
  const int64_t terms = lanes.repeats * call.terms;
  const int64_t block_count = terms * kBlocksOfATerm;
  const int64_t weight_count = call.weighs_blocks ? block_count : terms;
  issue.SetTyping(type, type);
  issue.Require(terms > 0, "instruction-limit", "takes 1 to 255 repeats in each direction");
  issue.Require(call.row_pitch >= 128 && call.row_pitch % in_block == 0, "instruction-limit",
                "gets a vROffset of ", call.row_pitch, ", but takes whole blocks from 128 on");
  const Strides strides{call.block_stride, call.row_pitch / in_block};
  issue.WriteLanes(call.dst, {strides, strides});
  Operand& offsets = issue.Read("src0Offset", call.offsets, {32, block_count});
  offsets.flow = Flow::kSteers;
  const Operand& weights = issue.Read("src1", call.weights, {type.bits, weight_count});
  issue.Scratch("sharedTmpBuffer", call.scratch, BilinearScratchBytes(block_count, weight_count));
  issue.event.repeats = terms;
  if (!issue.Knows(offsets, "the offsets of BilinearInterpolation")) {
    issue.Emit();
    return;
  }
  places.reserve(block_count);
  for (int64_t block = 0; block < block_count; ++block) {
    places.push_back(static_cast<int64_t>(Get(offsets, block)));
  }
  issue.Require(std::ranges::all_of(places, [](int64_t at) { return at % kBlockBytes == 0; }),
                "misaligned", "gets an offset that is no multiple of 32 bytes");
  Operand& blocks =
      issue.Read("src0", call.blocks,
                 Footprint(type.bits, in_block).At(places.data(), block_count).Masked(lanes.mask));
  blocks.flow = Flow::kMixed;
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    float sums[kChunk] = {};
    for (int64_t index = from; index < from + count; ++index) {
      const int64_t lane = index % lanes.width;
      for (int64_t step = 0; lanes.mask.Has(lane) && step < call.terms; ++step) {
        const int64_t term = index / lanes.width * call.terms + step;
        const int64_t element = term * lanes.width + lane;
        const double weight =
            AsReal(Get(weights, call.weighs_blocks ? element / in_block : term), type);
        const auto product = static_cast<float>(AsReal(Get(blocks, element), type) * weight);
        sums[index - from] = RoundedTo(type, sums[index - from] + RoundedTo(type, product));
      }
    }
    StoreFloats(*issue.dst, from, count, sums);
  });
}

}  // namespace optiling_kernel
