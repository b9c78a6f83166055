// Mmad. It works on whole fractals of rows and columns, but sums exactly k terms.
#include <cstring>

#include "cube/product.h"
#include "cube/unit_flags.h"
#include "isa/fractals.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

constexpr int64_t kMostExtent = 4095;
// From so many fractals of sums on, the cube itself orders one product after another.
constexpr int64_t kLeastInterlocked = 10;

void AsInterlocked(const Event& event) {
  Barrier(PIPE_M);
  AsOneInstruction(event);
  Barrier(PIPE_M);
}

// The rows of the left factor, or the columns of the right, each of `k` elements.
class FactorLines {
 public:
  FactorLines(const Layout& layout, int64_t lines, int64_t k)
      : layout_(layout), lines_(lines), k_(k) {}

  // A line feeds the same line of `sums`, a walk with lines of `line` elements.
  void DeclareIn(Issue& issue, const char* name, const Tensor& tensor, Space space,
                 const Footprint& sums, int64_t line) {
    // A footprint has no ragged end within its walk, so the last block of each line goes apart.
    const Steps& along = layout_.columns;
    const int64_t whole = k_ / along.group * along.group;
    for (const auto& [first, count] :
         {std::pair<int64_t, int64_t>{0, whole}, {whole, k_ - whole}}) {
      if (count > 0) {
        const int64_t byte = first / along.group * along.outer * layout_.bits / 8;
        Operand& operand =
            Declare(issue, name, Use::kRead, tensor, layout_.Walk(lines_, count, byte), {space});
        FeedsAs(operand, feeds_[first > 0 ? 1 : 0].emplace(Feed{sums, count, line, true}));
        start_ = TensorStart(operand);
      }
    }
  }

  // By lines or, if `across`, by terms.
  template <typename Sum>
  std::vector<Sum> Values(Type type, bool across) const {
    const int64_t count = lines_ * k_;
    std::vector<uint8_t> packed(CeilDiv(count * layout_.bits, 8));
    const Layout plain = across ? Layout::ByRows(layout_.bits, lines_).Transposed()
                                : Layout::ByRows(layout_.bits, k_);
    MoveMatrix(packed.data(), plain, start_, layout_, lines_, k_);
    std::vector<Sum> values(count);
    Widen(packed.data(), type, count, values.data());
    return values;
  }

 private:
  Layout layout_;
  int64_t lines_;
  int64_t k_;
  std::optional<Feed> feeds_[2];
  const uint8_t* start_ = nullptr;
};

// `start` has what the sums start from, in `start_layout`, or is null for zeros.
template <typename Sum>
void ComputeSums(const ProductShape& shape, Type type, const FactorLines& left,
                 const FactorLines& right, const uint8_t* start, const Layout& start_layout,
                 uint8_t* into, const Layout& layout) {
  const Layout plain = Layout::ByRows(32, shape.n);
  std::vector<Sum> sums(shape.m * shape.n);
  if (start != nullptr) {
    MoveMatrix(sums.data(), plain, start, start_layout, shape.m, shape.n);
  }
  MultiplyAdd(left.Values<Sum>(type, false).data(), right.Values<Sum>(type, true).data(),
              sums.data(), shape);
  MoveMatrix(into, layout, sums.data(), plain, shape.m, shape.n);
  Step(StepsToMultiply(shape));
}

}  // namespace

void RunMmad(const Tensor& dst, const Tensor& left, const Tensor& right, const Tensor* bias,
             const AscendC::MmadParams& params, Site site) {
  Issue issue(Op::Mmad_Product, site);
  const Type type = left.element;
  issue.event.typing = Typing{type, dst.element};
  issue.Require(right.element == type, "unsupported-instruction", "has factors of ", type,
                " and of ", right.element);
  issue.Require(std::max({params.m, params.n, params.k}) <= kMostExtent, "instruction-limit",
                "has m ", params.m, ", n ", params.n, " and k ", params.k, "; each may be ",
                kMostExtent);
  if (issue.is_void || params.m == 0 || params.n == 0 || params.k == 0) {
    issue.Emit();
    return;
  }
  const int bits = std::min<int>(type.bits, 32);
  const int64_t width = ElementsInBlock(bits);
  const int64_t high = RoundUp(params.m, kFractalRows);
  // A single row is consecutive elements, and gives only the first row of each fractal.
  const bool is_vector = params.m == 1;
  const ProductShape shape{is_vector ? 1 : high, RoundUp(params.n, kFractalRows), params.k};
  const int64_t depth =
      RoundUp(params.k, params.kDirectionAlign ? std::max(width, kFractalRows) : width);
  const Layout layout = Layout::Nz(32, kFractalRows, high * kFractalRows);
  const Footprint by_rows = layout.Walk(shape.m, shape.n, dst.byte_address);
  const Footprint by_columns = layout.Transposed().Walk(shape.n, shape.m, dst.byte_address);

  FactorLines rows(is_vector ? Layout::ByRows(bits, depth)
                             : Layout::Zz(bits, kFractalRows * width, kFractalRows * depth),
                   shape.m, shape.k);
  FactorLines columns(Layout::Nz(bits, width, shape.n * width), shape.n, shape.k);
  rows.DeclareIn(issue, "fm", left, Space::kL0A, by_rows, shape.n);
  columns.DeclareIn(issue, "filter", right, Space::kL0B, by_columns, shape.m);

  const bool from_zero = params.cmatrixInitVal && !params.isBias;
  const bool from_bias =
      !from_zero && (bias != nullptr ? SpaceOf(*bias) == Space::kBias : params.cmatrixSource);
  const Feed bias_feed{by_columns, 1, shape.m, true};
  const uint8_t* start = nullptr;
  if (from_bias) {
    const Tensor table =
        bias != nullptr ? *bias : Place(TPosition::C2, 0, BytesOf(Space::kBias), site);
    Operand& read = Declare(issue, "bias", Use::kRead, table, {32, params.n}, {Space::kBias});
    FeedsAs(read, bias_feed);
    start = TensorStart(read);
  }
  const bool adds = !from_zero && !from_bias;
  Operand& sums = Declare(issue, "dst", adds ? Use::kUpdate : Use::kWrite, dst,
                          layout.Walk(shape.m, shape.n).Coalesced(), {Space::kL0C});
  sums.accumulates = adds;
  sums.alignment = kSumFractalBytes;
  if (high * shape.n >= kLeastInterlocked * kFractalRows * kFractalRows) {
    issue.expansion = AsInterlocked;
  }
  if (EmitWithUnitFlag(issue, sums, params.unitFlag) && issue.IsSupported()) {
    const auto compute = SumTypeOf(type) == kFloat32 ? ComputeSums<float> : ComputeSums<int32_t>;
    compute(shape, type, rows, columns, adds ? TensorStart(sums) : start,
            adds ? layout : Layout::ByRows(32, 0), TensorStart(sums), layout);
  }
}

}  // namespace optiling_kernel
