// The way of the sums out of L0C, to global memory or to L1.
#include "cube/quantising.h"
#include "cube/unit_flags.h"
#include "isa/copies.h"
#include "isa/fractals.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

using AscendC::FixpipeParamsV220;

// What a quantPre converts. Without a type of its own, it gives 8 bits or leaves the sums alone.
struct QuantMode {
  enum Words : uint8_t { kNone, kOne, kEach };
  const char* name;
  Type::Kind from;
  int to_bits;
  std::optional<Type> to;
  Words words;
};
constexpr QuantMode kQuantModes[] = {{"NoQuant", Type::kOpaque, 32, {}, QuantMode::kNone},
                                     {"F322F16", Type::kFloat, 16, kHalf, QuantMode::kNone},
                                     {"F322BF16", Type::kFloat, 16, kBfloat16, QuantMode::kNone},
                                     {"DEQF16", Type::kSigned, 16, kHalf, QuantMode::kOne},
                                     {"VDEQF16", Type::kSigned, 16, kHalf, QuantMode::kEach},
                                     {"QF322B8_PRE", Type::kFloat, 8, {}, QuantMode::kOne},
                                     {"VQF322B8_PRE", Type::kFloat, 8, {}, QuantMode::kEach},
                                     {"REQ8", Type::kSigned, 8, {}, QuantMode::kOne},
                                     {"VREQ8", Type::kSigned, 8, {}, QuantMode::kEach}};

const QuantMode& ModeOf(const FixpipeParamsV220& params) {
  return kQuantModes[params.quantPre % std::size(kQuantModes)];
}

struct SumsOut {
  Op op;
  Site site;
  Anywhere dst;
  Tensor src;
  Tensor words;  // in L1 or FB
  FixpipeParamsV220 params;
  int64_t group;  // the columns that lie together in the destination; 0 for whole rows
  const char* unset_register = nullptr;
};

void RequireForm(Issue& issue, const SumsOut& out) {
  const FixpipeParamsV220& params = out.params;
  const QuantMode& mode = ModeOf(params);
  const Type from = out.src.element;
  const Type to = out.dst.local.element;
  issue.event.typing = Typing{from, to};
  issue.Require((mode.from == Type::kOpaque || mode.from == from.kind) && mode.to_bits == to.bits &&
                    mode.to.value_or(to) == to,
                "unsupported-instruction", "has quantPre ", mode.name, ", which does not turn ",
                from, " into ", to);
  issue.Require(out.dst.is_global || to.bits < 32, "unsupported-instruction", "writes no ", to,
                " to L1");
  if (out.unset_register != nullptr) {
    issue.Require(false, "instruction-limit", "needs ", out.unset_register, " before it");
  }
  issue.Require(params.nSize <= 4095, "copy-limit", "has nSize ", params.nSize,
                "; it takes 4095 at most");
  if (out.group == 0) {
    issue.Require(params.mSize <= 8192, "copy-limit", "has mSize ", params.mSize,
                  "; it takes 8192 at most");
    issue.Require(params.ndNum <= 1 || params.srcNdStride <= 512, "copy-limit", "has srcNdStride ",
                  params.srcNdStride, "; it takes 512 at most");
    issue.Advise(params.mSize <= 1 || params.dstStride >= params.nSize, "operand-overlap",
                 "writes rows of ", params.nSize, " elements only ", params.dstStride,
                 " apart, in no defined order");
  }
}

// The results of one matrix, in the order of the destination's footprint.
std::vector<uint8_t> ResultsOf(const SumsOut& out, const uint8_t* sums, const Layout& layout,
                               int64_t columns, std::span<const uint64_t> words) {
  const int64_t rows = out.params.mSize;
  const Type to = out.dst.local.element;
  const int64_t row_bytes = columns * to.bits / 8;
  std::vector<uint32_t> plain(rows * columns);
  MoveMatrix(plain.data(), Layout::ByRows(32, columns), sums, layout, rows, columns);
  std::vector<uint8_t> results(rows * row_bytes);
  for (int64_t row = 0; row < rows; ++row) {
    Quantise({out.src.element, to, out.params.reluEn, words}, &plain[row * columns], columns,
             &results[row * row_bytes]);
  }
  if (out.group == 0) {
    return results;
  }
  std::vector<uint8_t> grouped(results.size());
  MoveMatrix(grouped.data(), Layout::Nz(to.bits, out.group, rows * out.group), results.data(),
             Layout::ByRows(to.bits, columns), rows, columns);
  return grouped;
}

void IssueSumsOut(const SumsOut& out) {
  Issue issue(out.op, out.site);
  const FixpipeParamsV220& params = out.params;
  const bool to_rows = out.group == 0;
  const int64_t matrices = to_rows ? params.ndNum : 1;
  if (issue.is_void || params.nSize == 0 || params.mSize == 0 || matrices == 0) {
    issue.Emit();
    return;
  }
  RequireForm(issue, out);
  const int bits = std::max<int>(out.dst.local.element.bits, 8);
  const int64_t rows = params.mSize;
  const int64_t read_columns = RoundUp(params.nSize, kFractalRows);
  const int64_t columns = to_rows ? params.nSize : RoundUp(params.nSize, out.group);
  const int64_t src_pitch = params.srcNdStride * kSumFractalBytes;
  const int64_t dst_pitch = params.dstNdStride * bits / 8;
  const Layout source = Layout::Nz(32, kFractalRows, params.srcStride * kFractalRows);
  const Layout target = to_rows
                            ? Layout::ByRows(bits, params.dstStride)
                            : Layout::Nz(bits, out.group, params.dstStride * ElementsInBlock(bits));
  Operand& from =
      Declare(issue, "src", Use::kRead, out.src,
              source.Walk(rows, read_columns).Repeat(matrices, src_pitch), {Space::kL0C});
  const Atomic atomic = issue.event.transfer.atomic =
      out.dst.is_global ? CurrentModes().atomic : Atomic::kNone;
  const Footprint bursts = to_rows
                               ? Footprint(bits, columns)
                                     .Repeat(rows, int64_t{params.dstStride} * bits / 8)
                                     .Repeat(matrices, dst_pitch)
                               : Footprint(bits, rows * out.group)
                                     .Repeat(columns / out.group, params.dstStride * kBlockBytes);
  Operand& to = Declare(issue, "dst", atomic == Atomic::kNone ? Use::kWrite : Use::kUpdate, out.dst,
                        bursts, {Space::kL1});
  AdviseAtomicType(issue, to);
  const Feed feed{target.Walk(rows, columns, to.start).Repeat(matrices, dst_pitch), read_columns,
                  columns, false};
  FeedsAs(from, feed);
  const QuantMode::Words words = ModeOf(params).words;
  const Operand* each = nullptr;
  const Feed words_feed{target.Transposed().Walk(columns, rows, to.start), 1, rows, true};
  if (words == QuantMode::kEach && out.unset_register == nullptr) {
    Operand& read = Declare(issue, "scales", Use::kRead, out.words, {64, params.nSize},
                            {Space::kL1, Space::kScales});
    FeedsAs(read, words_feed);
    each = &read;
  } else if (words == QuantMode::kOne) {
    issue.TakesScalar();
  }
  if (!EmitWithUnitFlag(issue, from, params.unitFlag) || !issue.IsSupported()) {
    return;
  }
  std::vector<uint64_t> values(words == QuantMode::kEach  ? columns
                               : words == QuantMode::kOne ? 1
                                                          : 0,
                               params.deqScalar);
  if (each != nullptr) {
    Load(*each, 0, params.nSize, values.data());
  }
  for (int64_t at = 0; at < matrices; ++at) {
    const std::vector<uint8_t> results =
        ResultsOf(out, TensorStart(from) + at * src_pitch, source, columns, values);
    const auto store = out.dst.is_global ? StoreGlobal : Store;
    store(to, at * rows * columns, rows * columns, results.data());
  }
}

// Rows go only to global memory. Fractals keep 512 bytes where they can: two of 8 bits merge, and
// one of floats may split. An odd one that is left does not merge.
void SendSums(SumsOut out, bool to_rows) {
  const int bits = out.dst.local.element.bits;
  const bool splits = out.params.isChannelSplit && bits == 32;
  out.group = to_rows && out.dst.is_global ? 0
              : bits == 8 || splits        ? ElementsInBlock(bits)
                                           : kFractalRows;
  const int64_t columns = out.params.nSize;
  const int64_t merged = RoundUp(columns, kFractalRows) / (2 * kFractalRows) * (2 * kFractalRows);
  if (out.group <= kFractalRows || merged >= columns) {
    IssueSumsOut(out);
    return;
  }
  out.params.nSize = merged;
  IssueSumsOut(out);
  const int64_t dst_bytes = merged / out.group * out.params.dstStride * kBlockBytes;
  out.dst.global =
      static_cast<const uint8_t*>(out.dst.global) + (out.dst.is_global ? dst_bytes : 0);
  out.dst.local.byte_address += dst_bytes;
  out.src.byte_address += merged * out.params.srcStride * int64_t{sizeof(float)};
  out.words.byte_address += merged * int64_t{sizeof(uint64_t)};
  out.params.nSize = columns - merged;
  out.group = kFractalRows;
  IssueSumsOut(out);
}

const char* UnsetWords(const FixpipeParamsV220& params, const Tensor& words) {
  return ModeOf(params).words == QuantMode::kEach && words.slot == Tensor::kUnbound
             ? "SetFixPipeConfig"
             : nullptr;
}

}  // namespace

void RunFixpipe(const Anywhere& dst, const Tensor& src, const Tensor* words,
                const FixpipeParamsV220& params, bool to_rows, Site site) {
  CubeModes& modes = CurrentModes().cube;
  // It sets the registers for itself, and they stay so.
  if (to_rows) {
    SetSumMatrices(params.ndNum, params.srcNdStride, params.dstNdStride);
  }
  if (ModeOf(params).words == QuantMode::kOne) {
    modes.word = params.deqScalar;
  }
  const Tensor& each = words != nullptr ? *words : modes.words;
  SendSums({Op::Fixpipe_Sums, site, dst, src, each, params, 0, UnsetWords(params, each)}, to_rows);
}

void CopySums(const Anywhere& dst, const Tensor& src, const AscendC::DataCopyCO12DstParams& given,
              Site site) {
  const CubeModes& modes = CurrentModes().cube;
  const CubeModes::Matrices matrices = modes.matrices.value_or(CubeModes::Matrices{1, 0, 0});
  const FixpipeParamsV220 params(given.nSize, given.mSize, given.srcStride, given.dstStride,
                                 given.reluPre != 0, given.quantPre, modes.word.value_or(0),
                                 matrices.count, matrices.src_pitch, matrices.dst_pitch,
                                 given.unitFlag, given.channelSplit);
  const char* unset = given.nz2ndEn && dst.is_global && !modes.matrices ? "SetFixpipeNz2ndFlag"
                      : ModeOf(params).words == QuantMode::kOne && !modes.word
                          ? "SetFixpipePreQuantFlag"
                          : UnsetWords(params, modes.words);
  SendSums({Op::DataCopy_Sums, site, dst, src, modes.words, params, 0, unset}, given.nz2ndEn);
}

void SetSumMatrices(uint16_t count, uint16_t src_pitch, uint16_t dst_pitch) {
  CurrentModes().cube.matrices = {count, src_pitch, dst_pitch};
}

void SetSumWord(uint64_t word) { CurrentModes().cube.word = word; }

void SetSumWords(const Tensor& words, bool clears_unit_flags) {
  CubeModes& modes = CurrentModes().cube;
  modes.words = SpaceOf(words) == Space::kScales ? words : modes.words;
  if (clears_unit_flags) {
    modes.unit_flags.Assign(0, BytesOf(Space::kL0C) / kSumFractalBytes,
                            {false, CurrentCore().pipes.clocks.Finish(PIPE_FIX)});
  }
}

}  // namespace optiling_kernel
