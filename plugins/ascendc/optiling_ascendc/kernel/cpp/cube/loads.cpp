// LoadData: whole fractals, transposed squares of them, or a part of an image with a filter of 1.
#include "isa/fractals.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

// The `nbytes` that each repeat takes. The figures count such units.
template <typename Params>
Footprint SourceUnits(const Params& params, Footprint unit, int64_t nbytes) {
  unit.first = params.startIndex * nbytes;
  return unit.Repeat(params.repeatTimes,
                     (params.addrMode != 0 ? -nbytes : nbytes) * params.srcStride);
}

// Each square is whole fractals: side by side for 32 bits, and stacked for 8 and 4.
template <typename Params>
void TransposeSquares(Issue& issue, const Tensor& dst, const Tensor& src, const Params& params,
                      int64_t fractal_gap) {
  const int bits = std::min<int>(src.element.bits, 32);
  const int64_t width = ElementsInBlock(bits);
  const int64_t side = std::max(width, kFractalRows);
  const int64_t nbytes = side * side * bits / 8;
  const int64_t dst_pitch = (1 + params.dstGap) * kFractalBytes;
  const int64_t fractal_pitch = (1 + fractal_gap) * kFractalRows * width;
  const Layout square = Layout::Nz(bits, width, side * width);
  const Layout turned = Layout::Zz(bits, fractal_pitch, fractal_pitch).Transposed();
  Operand& from = Declare(issue, "src", Use::kRead, src,
                          SourceUnits(params, square.Walk(side, side), nbytes), {Space::kL1});
  const Operand& to = Declare(issue, "dst", Use::kWrite, dst,
                              Footprint(8, kFractalBytes)
                                  .Repeat(nbytes / kFractalBytes, (1 + fractal_gap) * kFractalBytes)
                                  .Repeat(params.repeatTimes, dst_pitch),
                              {Space::kL0A, Space::kL0B});
  const Feed feed{turned.Walk(side, side, to.start).Repeat(params.repeatTimes, dst_pitch), 1, 1,
                  false};
  if (bits >= 8) {
    FeedsAs(from, feed);
  } else {  // a footprint cannot step by half a byte
    from.flow = Flow::kChosen;
  }
  if (issue.Emit()) {
    for (int64_t at = 0; at < params.repeatTimes; ++at) {
      MoveMatrix(TensorStart(to) + at * dst_pitch, turned,
                 from.memory->data + from.footprint.BitOf(at * side * side) / 8, square, side,
                 side);
    }
  }
}

// Where the rows and columns that an image gives lie in L0, and how many fill its fractals.
struct Placed {
  Layout layout;
  int64_t rows;
  int64_t columns;
};

Placed PlaceImage(int bits, int64_t rows, int64_t columns, bool is_right, bool transposes) {
  const int64_t width = ElementsInBlock(bits);
  const int64_t high = RoundUp(rows, kFractalRows);
  const int64_t wide = RoundUp(columns, kFractalRows);
  if (is_right) {
    return {Layout::Nz(bits, width, wide * width).Transposed(), RoundUp(rows, width), wide};
  }
  if (transposes) {
    return {Layout::Zz(bits, kFractalRows * width, high * kFractalRows).Transposed(), high, wide};
  }
  return {Layout::Zz(bits, kFractalRows * width, columns * kFractalRows), high, columns};
}

bool HasFilter(const ImageParams& params) {
  return params.filterW > 1 || params.filterH > 1 || params.filterSizeW || params.filterSizeH ||
         params.strideW > 1 || params.strideH > 1;
}

}  // namespace

void LoadFractals(const Tensor& dst, const Anywhere& src, const AscendC::LoadData2DParams& params,
                  Site site) {
  Issue issue(src.is_global ? Op::LoadData_FromGlobal : Op::LoadData_Fractals, site);
  issue.is_void |= IsOfOtherKind(dst);
  issue.event.typing = Typing{dst.element, dst.element};
  const bool can_transpose = !src.is_global && dst.element.bits == 16;
  issue.Require(!params.ifTranspose || can_transpose || src.is_global, "unsupported-instruction",
                "transposes only types of 16 bits, and not ", dst.element,
                "; use LoadDataWithTranspose");
  issue.Advise(!params.ifTranspose || !src.is_global, "unsupported-instruction",
               "does not transpose what it takes from global memory");
  if (params.ifTranspose && can_transpose) {
    TransposeSquares(issue, dst, src.local, params, 0);
    return;
  }
  const Footprint fractal(8, kFractalBytes);
  const Operand& from = Declare(issue, "src", Use::kRead, src,
                                SourceUnits(params, fractal, kFractalBytes), {Space::kL1});
  const Footprint spread =
      Footprint(fractal).Repeat(params.repeatTimes, (1 + params.dstGap) * kFractalBytes);
  const Operand& to =
      src.is_global
          ? Declare(issue, "dst", Use::kWrite, dst, spread, {Space::kL1, Space::kL0A, Space::kL0B})
          : Declare(issue, "dst", Use::kWrite, dst, spread, {Space::kL0A, Space::kL0B});
  if (issue.Emit()) {
    for (int64_t at = 0; at < spread.count; at += kFractalBytes) {
      ReadBytes(from, from.footprint.BitOf(at) >> 3, kFractalBytes,
                to.memory->data + to.footprint.BitOf(at) / 8);
    }
  }
}

void LoadSquares(const Tensor& dst, const Tensor& src,
                 const AscendC::LoadData2dTransposeParams& params, Site site) {
  Issue issue(Op::LoadDataWithTranspose_Squares, site);
  issue.event.typing = Typing{dst.element, dst.element};
  issue.Require(dst.element.bits >= 8 || SpaceOf(dst) != Space::kL0A, "unsupported-instruction",
                "takes int4 only into L0B");
  TransposeSquares(issue, dst, src, params, params.dstFracGap);
}

void LoadImage(const Tensor& dst, const Tensor& src, const ImageParams& params, Site site) {
  Issue issue(Op::LoadData_Image, site);
  const CubeModes& modes = CurrentModes().cube;
  const std::optional<CubeModes::ImageShape>& stated = modes.shapes[params.fMatrixCtrl ? 1 : 0];
  const CubeModes::ImageShape shape = stated.value_or(CubeModes::ImageShape{});
  issue.Require(stated.has_value(), "instruction-limit",
                "takes the image's shape from a register that no SetFmatrix has set");
  const int64_t pixels = shape.height * shape.width;
  if (issue.is_void || pixels == 0 || params.channelSize == 0 || params.kExtension == 0 ||
      params.mExtension == 0 || modes.repeats == 0 ||
      (params.filterW == 0 && !params.filterSizeW) ||
      (params.filterH == 0 && !params.filterSizeH)) {
    issue.Emit();
    return;
  }
  if (HasFilter(params) || shape.shifts_rows || modes.repeats > 1) {
    Refuse("LoadData with the filter, padding or repeats of a convolution", site);
  }
  issue.event.typing = Typing{dst.element, dst.element};
  const int bits = std::min<int>(dst.element.bits, 32);
  const int64_t width = ElementsInBlock(bits);
  const bool is_right = SpaceOf(dst) == Space::kL0B;
  const bool can_turn = bits >= 16;
  issue.Require(can_turn || !(is_right || params.enTranspose), "unsupported-instruction",
                "in three dimensions cannot transpose ", dst.element,
                ", as it does into L0B or with enTranspose");
  issue.Require(params.kStartPt % width == 0, "misaligned", "has kStartPt ", params.kStartPt,
                ", no multiple of ", width);
  const int64_t wanted = RoundUp(params.kExtension, width);
  const Placed placed = PlaceImage(bits, params.mExtension, wanted, is_right && can_turn,
                                   params.enTranspose && can_turn);
  // What lies below the image, or past its channels, is padding.
  const int64_t rows = std::clamp<int64_t>(pixels - params.mStartPt, 0, params.mExtension);
  const int64_t first_column = params.kStartPt / width * width;
  const int64_t columns =
      std::clamp<int64_t>(RoundUp(params.channelSize, width) - first_column, 0, wanted);
  const Layout image = Layout::Nz(bits, width, pixels * width);
  const int64_t first = (first_column / width * pixels + params.mStartPt) * kBlockBytes;
  Operand& from =
      Declare(issue, "src", Use::kRead, src, image.Walk(rows, columns, first), {Space::kL1});
  if (modes.boundary != 0 && from.bounds.stop > modes.boundary) {
    Refuse("LoadData that wraps at the boundary of SetLoadDataBoundary", site);
  }
  const Operand& to = Declare(issue, "dst", Use::kWrite, dst, {bits, placed.rows * placed.columns},
                              {Space::kL0A, Space::kL0B});
  const Feed feed{placed.layout.Walk(rows, placed.columns, to.start), columns, placed.columns,
                  false};
  FeedsAs(from, feed);
  if (issue.Emit()) {
    if (rows * columns < to.footprint.count) {
      SetElements(TensorStart(to), to.footprint.count, bits, modes.padding);
    }
    MoveMatrix(TensorStart(to), placed.layout, StartOf(from), image, rows, columns);
  }
}

void LoadImage(const Tensor& dst, const Tensor& src, const AscendC::LoadData3DParamsV2Pro& params,
               Site site) {
  const auto extent = [&](int at) { return static_cast<uint16_t>(params.extConfig >> 16 * at); };
  const auto filter = [&](int at) { return static_cast<uint8_t>(params.filterConfig >> 8 * at); };
  LoadImage(dst, src,
            ImageParams{.channelSize = params.channelSize,
                        .kExtension = extent(0),
                        .mExtension = extent(1),
                        .kStartPt = extent(2),
                        .mStartPt = extent(3),
                        .strideW = filter(0),
                        .strideH = filter(1),
                        .filterW = filter(2),
                        .filterH = filter(3),
                        .enTranspose = params.enTranspose,
                        .filterSizeW = params.filterSizeW,
                        .filterSizeH = params.filterSizeH,
                        .fMatrixCtrl = params.fMatrixCtrl},
            site);
}

void SetImageShape(uint16_t height, uint16_t width, const uint8_t* pads, bool of_right) {
  CurrentModes().cube.shapes[of_right ? 1 : 0] = {height, width, pads[0] + pads[1] + pads[2] > 0};
}

void SetImagePadding(uint64_t bits) { CurrentModes().cube.padding = bits; }
void SetImageRepeats(uint8_t repeats) { CurrentModes().cube.repeats = repeats; }
void SetImageBoundary(uint32_t byte) { CurrentModes().cube.boundary = byte; }

}  // namespace optiling_kernel
