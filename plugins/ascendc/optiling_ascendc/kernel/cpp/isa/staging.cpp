// Copies into L1, BT and FB, and fills of the cube's memories.
#include <cstring>

#include "isa/fractals.h"
#include "isa/numbers.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

void RequireCopyLimit(Issue& issue, const char* field, int64_t value, int64_t most) {
  issue.Require(value <= most, "copy-limit", "has ", field, " ", value, "; it takes ", most,
                " at most");
}

// Only a Matmul object passes the data on to the cube core, and only from TSCM.
void RefuseCubeCoresL1(const Tensor& dst, Site site) {
  if (CurrentCore().kind == CoreKind::kVector && SpaceOf(dst) == Space::kL1 &&
      PositionOf(dst) != TPosition::TSCM) {
    Refuse("a copy from the UB to L1 outside TSCM", site);
  }
}

}  // namespace

void CopyToFractals(const Tensor& dst, const Anywhere& src, const AscendC::Nd2NzParams& params,
                    Site site) {
  if (!src.is_global) {
    RefuseCubeCoresL1(dst, site);
  }
  Issue issue(src.is_global ? Op::DataCopy_Nd2Nz : Op::DataCopy_FromUb, site);
  issue.is_void = IsOfOtherKind(dst);
  issue.event.typing = Typing{dst.element, dst.element};
  // Its figures count two elements of 4 bits as one.
  const int64_t element = CeilDiv(dst.element.bits, 8);
  const int64_t row = params.dValue * element;
  const int64_t blocks = CeilDiv(row, kBlockBytes);
  Operand& from = Declare(issue, "src", Use::kRead, src,
                          Footprint(8, row)
                              .Repeat(params.nValue, params.srcDValue * element)
                              .Repeat(params.ndNum, params.srcNdMatrixStride * element),
                          {Space::kUb});
  Footprint rows(8, kBlockBytes);
  rows.Repeat(blocks, params.dstNzC0Stride * kBlockBytes)
      .Repeat(params.nValue, params.dstNzNStride * kBlockBytes)
      .Repeat(params.ndNum, params.dstNzMatrixStride * element);
  const Operand& to =
      Declare(issue, "dst", Use::kWrite, dst, rows.Coalesced(), {Space::kL1, Space::kUb});
  rows.first = to.start;
  const Feed feed{rows, row, blocks * kBlockBytes, false};
  FeedsAs(from, feed);
  if (rows.count > 0) {
    RequireCopyLimit(issue, "ndNum", params.ndNum, 4095);
    RequireCopyLimit(issue, "nValue", params.nValue, 16384);
    RequireCopyLimit(issue, "dstNzC0Stride", blocks > 1 ? params.dstNzC0Stride : 0, 16384);
    RequireCopyLimit(issue, "dstNzNStride", params.nValue > 1 ? params.dstNzNStride : 0, 16384);
    issue.Require(params.ndNum == 1 || rows.loops[2].pitch % kBlockBytes == 0, "misaligned",
                  "has a dstNzMatrixStride of ", rows.loops[2].pitch, " bytes, no multiple of 32");
    issue.Advise(to.bounds.stop - to.bounds.first >= rows.count, "operand-overlap",
                 "writes blocks on each other, in no defined order");
  }
  if (!issue.Emit() || rows.count <= 0) {
    return;
  }
  std::vector<uint8_t> padded(blocks * kBlockBytes);
  for (int64_t at = 0; at * row < from.footprint.count; ++at) {
    ReadBytes(from, from.footprint.BitOf(at * row) >> 3, row, padded.data());
    uint8_t* first = to.memory->data + rows.BitOf(at * feed.line) / 8;
    for (int64_t block = 0; block < blocks; ++block) {
      std::memcpy(first + block * rows.loops[0].pitch, &padded[block * kBlockBytes], kBlockBytes);
    }
  }
}

void CopyWithinCube(const Tensor& dst, const Tensor& src, const Bursts& bursts, Site site) {
  const Space space = SpaceOf(dst);
  const bool is_from_ub = SpaceOf(src) == Space::kUb && space == Space::kL1;
  if (is_from_ub) {
    RefuseCubeCoresL1(dst, site);
  }
  const bool is_bias = space == Space::kBias;
  Issue issue(is_bias                   ? Op::DataCopy_ToBias
              : space == Space::kScales ? Op::DataCopy_ToScales
                                        : Op::DataCopy_FromUb,
              site);
  if (!is_from_ub && !is_bias && space != Space::kScales) {
    issue.Require(false, "unsupported-instruction", "has no path from ", NameOf(SpaceOf(src)),
                  " to ", NameOf(space), " on architecture ", Architecture());
    issue.Emit();
    return;
  }
  issue.event.typing = Typing{src.element, dst.element};
  const int64_t unit = kBlockBytes * (is_from_ub ? 1 : is_bias ? 2 : 4);
  const int64_t nbytes = bursts.length * (bursts.counted_bytes != 0 ? kBlockBytes : unit);
  const bool widens = is_bias && src.element == kHalf;
  const int64_t written = widens ? 2 * nbytes : nbytes;
  const Operand& from =
      Declare(issue, "src", Use::kRead, src,
              Footprint(8, nbytes).Repeat(bursts.count, nbytes + bursts.src_gap * kBlockBytes),
              {is_from_ub ? Space::kUb : Space::kL1});
  const Operand& to =
      Declare(issue, "dst", Use::kWrite, dst,
              Footprint(8, written).Repeat(bursts.count, written + bursts.dst_gap * unit), {space});
  RequireCopyLimit(issue, "blockCount", bursts.count, 4095);
  if (!issue.Emit()) {
    return;
  }
  std::vector<uint8_t> packed(nbytes);
  std::vector<float> widened(nbytes / 2);
  for (int64_t burst = 0; burst < bursts.count; ++burst) {
    Load(from, burst * nbytes, nbytes, packed.data());
    for (size_t at = 0; widens && at < widened.size(); ++at) {
      widened[at] = DecodeHalf(LoadBits(&packed[2 * at], 0, 16));
    }
    Store(to, burst * written, written,
          widens ? static_cast<void*>(widened.data()) : packed.data());
  }
}

void FillBlocks(const Tensor& dst, int64_t repeats, int64_t blocks, int64_t gap, Scalar value,
                Site site) {
  const bool in_l0 = SpaceOf(dst) > Space::kL1;
  Issue issue(in_l0 ? Op::Fill_L0 : Op::Fill_L1, site);
  issue.event.typing = Typing{value.type, value.type};
  const int64_t unit = in_l0 ? kFractalBytes : kBlockBytes;
  const Operand& to = Declare(issue, "dst", Use::kWrite, dst,
                              Footprint(8, blocks * unit).Repeat(repeats, (blocks + gap) * unit),
                              {Space::kL1, Space::kL0A, Space::kL0B});
  RequireCopyLimit(issue, "repeatTimes", repeats, INT16_MAX);
  RequireCopyLimit(issue, "blockNum", blocks, INT16_MAX);
  RequireCopyLimit(issue, "dstGap", repeats > 1 ? gap : 0, INT16_MAX);
  issue.TakesScalar();
  issue.event.constant = value.bits;
  if (issue.Emit()) {
    const int bits = std::min<int>(value.type.bits, 64);
    to.footprint.ForEachRun(0, to.footprint.count, [&](int64_t, int64_t bit, int64_t nbytes) {
      SetElements(to.memory->data + bit / 8, 8 * nbytes / bits, bits, value.bits);
    });
  }
}

}  // namespace optiling_kernel
