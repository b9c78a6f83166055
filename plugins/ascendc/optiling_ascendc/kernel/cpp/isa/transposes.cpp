// Transpose and TransDataTo5HD. The source is walked by columns, and the destination by rows.
#include <array>
#include <cstring>
#include <optional>

#include "api/moves.h"
#include "isa/lanes.h"
#include "isa/moving.h"
#include "isa/numbers.h"

namespace optiling_kernel {
namespace {

constexpr int64_t kSide = 16;

using AscendC::TransposeType;
using ListedBlocks = std::array<Tensor, kSide>;

// `matrices` adjacent matrices of `rows` by `columns`.
Footprint ByColumns(int bits, int64_t matrices, int64_t rows, int64_t columns) {
  return Footprint(bits, 1)
      .Repeat(rows, columns * bits / 8)
      .Repeat(columns, bits / 8)
      .Repeat(matrices, rows * columns * bits / 8);
}

int64_t ChannelScratchBytes(const AscendC::TransposeParamsExt& params, int bits) {
  const int64_t tile_bytes = (bits <= 8 ? 2 : 1) * kSide * kBlockBytes;
  const bool to_last = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  return Architecture() == 2002 ? 0
                                : (to_last ? params.cSize + 2 : 2 * params.cSize + 1) * tile_bytes;
}

// Gives false if the addresses are not known.
bool ResolveList(Issue& issue, const char* name, const BlockList& list, Type type,
                 ListedBlocks& blocks) {
  if (list.tensors != nullptr) {
    std::copy_n(list.tensors, kSide, blocks.begin());
    return true;
  }
  uint64_t loaded[kSide];
  if (list.table != nullptr) {
    Operand& table = issue.Read(name, *list.table, {64, kSide});
    table.flow = Flow::kSteers;
    if (!issue.Knows(table, "the places that TransDataTo5HD reaches")) {
      return false;
    }
    Load(table, 0, kSide, loaded);
  }
  const uint64_t* addresses = list.table != nullptr ? loaded : list.addresses;
  for (int64_t at = 0; at < kSide; ++at) {
    blocks[at] = TensorAt(addresses[at], type);
  }
  return true;
}

// Walks the blocks with at most three loops, if they are aligned, lie in one buffer, and follow
// such a rule. Nearly all lists do.
bool RepeatOverList(Footprint& footprint, const ListedBlocks& blocks) {
  constexpr int kMostListLoops = 3;
  const auto offset = [&](int64_t at) { return blocks[at].byte_address - blocks[0].byte_address; };
  const int first_loop = footprint.depth;
  for (int64_t step = 1; step < kSide; step *= 2) {
    for (int64_t at = 0; at < step; ++at) {
      if (blocks[step + at].slot != blocks[0].slot || offset(step) % kBlockBytes != 0 ||
          offset(step + at) != offset(step) + offset(at)) {
        return false;
      }
    }
    if (step > 1 && offset(step) == 2 * offset(step / 2)) {
      footprint.loops[footprint.depth - 1].count *= 2;
      footprint.count *= 2;
    } else if (footprint.depth - first_loop < kMostListLoops) {
      footprint.Repeat(2, offset(step));
    } else {
      return false;
    }
  }
  return true;
}

// One side of TransDataTo5HD.
struct ListSide {
  ListedBlocks blocks;
  int64_t first;  // the byte of each block where the first repeat starts
  int64_t pitch;  // between repeats
};

// A repeat may transpose its own blocks in place, though no lane then lies on itself.
Overlap OverlapOf(const ListSide& to, const ListSide& from) {
  const auto same_block = [](const Tensor& a, const Tensor& b) {
    return a.byte_address == b.byte_address;
  };
  const bool in_place =
      to.first == from.first && to.pitch == from.pitch &&
      std::is_permutation(to.blocks.begin(), to.blocks.end(), from.blocks.begin(), same_block);
  return in_place ? Overlap::kFree : Overlap::kByLane;
}

// Lists that follow no rule have an operand for each block.
void TransposeIrregular(Op op, const ListTransposition& call, const ListSide& to,
                        const ListSide& from, Site site) {
  const int bits = call.type.bits;
  const int64_t columns = std::min<int64_t>(8 * kBlockBytes / bits, kSide);
  Issue issue(op, site);
  issue.event.typing = TypingByWidth(call.type, bits == 16);
  const int64_t repeats = NarrowRepeats(issue, call.params.repeatTimes.given);
  issue.event.width = columns;
  const Overlap overlap = OverlapOf(to, from);
  const auto declare = [&](const char* name, Use use, const ListSide& side, int64_t at) {
    return &issue.Local(name, use, side.blocks[at],
                        Footprint(bits, columns, side.first).Repeat(repeats, side.pitch));
  };
  const Operand* src[kSide];
  const Operand* dst[kSide];
  for (int64_t at = 0; at < kSide; ++at) {
    Operand* row = declare("srcList", Use::kRead, from, at);
    row->flow = Flow::kChosen;  // most of a row does not reach a given block
    row->overlap = overlap;
    src[at] = row;
    dst[at] = declare("dstList", Use::kWrite, to, at);
  }
  if (!issue.Emit() || !Runs(issue)) {
    return;
  }
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    uint8_t before[kSide][kBlockBytes];
    for (int64_t row = 0; row < kSide; ++row) {
      Load(*src[row], repeat * columns, columns, before[row]);
    }
    for (int64_t at = 0; at < kSide * columns; ++at) {
      Put(*dst[at / columns], repeat * columns + at % columns,
          LoadBits(before[at % kSide], at / kSide * bits, bits));
    }
  }
}

}  // namespace

// It takes any type as 16 bits.
void TransposeSquare(Op op, const Transposition& call, Site site) {
  Issue issue(op, site);
  issue.event.typing = TypingByWidth(call.src.element, call.src.element.bits == 16);
  issue.Advise(call.params.hSize == kSide && call.params.wSize == kSide, "instruction-limit",
               "gets an hSize of ", call.params.hSize, " and a wSize of ", call.params.wSize,
               ", but TRANSPOSE_ND2ND_B16 takes 16 for both");
  Operand& src = issue.Read("src", call.src, ByColumns(16, 1, kSide, kSide));
  src.overlap = call.src.byte_address == call.dst.byte_address ? Overlap::kFree : Overlap::kByLane;
  const Operand& dst = issue.Write("dst", call.dst, {16, kSide * kSide});
  if (issue.Emit()) {
    MoveElements(dst, src);
  }
}

void TransposeChannels(Op op, const Transposition& call, Site site) {
  constexpr int64_t kMostExtent = 4095;
  Issue issue(op, site);
  const AscendC::TransposeParamsExt& params = call.params;
  const int bits = std::max<int>(call.src.element.bits, 8);
  const bool to_last = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  const bool moves = to_last || params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW;
  const int64_t plane = int64_t{params.hSize} * params.wSize;
  const int64_t count = moves ? plane * params.cSize * params.nSize : 0;
  issue.event.typing = TypingOfMove(call.src.element);
  issue.event.repeats = CeilDiv(count * bits / 8, kRepeatBytes);
  issue.Require(moves || params.transposeType == TransposeType::TRANSPOSE_TYPE_NONE,
                "instruction-limit",
                "with TransposeParamsExt takes only TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC and "
                "TRANSPOSE_NHWC2NCHW");
  issue.Require(count == 0 || std::max<int64_t>(plane, params.cSize) <= kMostExtent,
                "instruction-limit", "gets ", params.cSize, " channels of ", plane,
                " elements, but takes at most ", kMostExtent, " of each");
  issue.Require(count == 0 || plane * bits / 8 % kBlockBytes == 0, "instruction-limit",
                "gets channels of ", plane * bits / 8, " bytes, but takes only whole blocks");
  const int64_t matrices = count == 0 ? 0 : params.nSize;
  Operand& src = issue.Read("src", call.src,
                            to_last ? ByColumns(bits, matrices, params.cSize, plane)
                                    : ByColumns(bits, matrices, plane, params.cSize));
  src.overlap = Overlap::kNever;
  const Operand& dst = issue.Write("dst", call.dst, {bits, count});
  issue
      .Scratch("sharedTmpBuffer", *call.scratch, count == 0 ? 0 : ChannelScratchBytes(params, bits))
      .overlap = Overlap::kNever;
  if (issue.Emit() && Runs(issue)) {
    MoveElements(dst, src);
  }
}

// Each repeat transposes 16 blocks. Bytes take half of each block, and 32-bit elements give rows of
// two blocks.
void TransposeLists(Op op, const ListTransposition& call, Site site) {
  const AscendC::TransDataTo5HDParams& params = call.params;
  const int bits = call.type.bits;
  const auto side = [&](bool high_half, int64_t stride) {
    // A single repeat starts one stride on.
    const int64_t skipped = params.repeatTimes == 1 ? stride * kBlockBytes : 0;
    return ListSide{{}, skipped + (bits == 8 && high_half ? kSide : 0), stride * kBlockBytes};
  };
  ListSide to = side(params.dstHighHalf, params.dstRepStride);
  ListSide from = side(params.srcHighHalf, params.srcRepStride);
  Issue issue(op, site);
  issue.event.typing = TypingByWidth(call.type, bits == 16);
  const int64_t repeats = NarrowRepeats(issue, params.repeatTimes.given);
  if (repeats == 0 || !Runs(issue) || !ResolveList(issue, "dst", call.dst, call.type, to.blocks) ||
      !ResolveList(issue, "src", call.src, call.type, from.blocks)) {
    issue.Emit();
    return;
  }
  const int64_t columns = std::min<int64_t>(8 * kBlockBytes / bits, kSide);
  Footprint by_rows(bits, columns, to.first);
  Footprint by_columns(bits, 1, from.first);
  if (!RepeatOverList(by_rows, to.blocks) || !RepeatOverList(by_columns, from.blocks)) {
    if (call.src.table != nullptr) {
      issue.Emit();
    }
    TransposeIrregular(op, call, to, from, site);
    return;
  }
  by_columns.Repeat(columns, bits / 8).Repeat(repeats, from.pitch);
  issue.event.width = kSide * columns;
  Operand& src = issue.Read("srcList", from.blocks[0], by_columns);
  src.overlap = OverlapOf(to, from);
  const Operand& dst = issue.Write("dstList", to.blocks[0], by_rows.Repeat(repeats, to.pitch));
  if (issue.Emit()) {
    MoveElements(dst, src);
  }
}

}  // namespace optiling_kernel
