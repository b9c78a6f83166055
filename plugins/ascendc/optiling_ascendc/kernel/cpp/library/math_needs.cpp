#include "library/math_needs.h"

#include <array>

namespace optiling_kernel {
namespace {

// The manual forbids most calls in place. Those that shipped code makes all the time do work.
enum class InPlace : uint8_t { kForbidden, kWorks, kGivesOne };

struct MathTraits {
  Op op = Op::kCount;
  // Before 3510, the scratch is this many times the source: for halves, and for wider elements.
  int8_t half_factor = 0;
  int8_t wide_factor = 0;
  InPlace in_place = InPlace::kForbidden;
  bool reuses_floats = false;  // with isReuseSource, the source stands for one part of the scratch
  int16_t slice_bytes = kBlockBytes;  // of each temporary, in the shortest slice
};

// A routine that is not listed needs no scratch, and may not work in place.
constexpr MathTraits kListedTraits[] = {
    {Op::Acos_Math, 6, 2},
    {Op::Acosh_Math, 2, 1},
    {Op::Asin_Math, 6, 2},
    {Op::Asinh_Math, 3, 3},
    {Op::Atan_TunedMath, 12, 5},
    {Op::Atanh_Math, 4, 1},
    {Op::Axpy_Accumulate, 4, 0},
    {Op::Ceil_CountedMath, 2, 1, InPlace::kWorks},
    {Op::Cos_TunedMath, 8, 3, InPlace::kForbidden, true},
    {Op::Cosh_Math, 6, 2},
    {Op::Erf_TunedMath, 8, 3},
    {Op::Erfc_Math, 16, 7},
    {Op::Exp_Taylor, 8, 3, InPlace::kForbidden, true},
    {Op::FasterGelu_Gelu, 6, 3, InPlace::kWorks},
    {Op::FasterGeluV2_Gelu, 6, 3, InPlace::kWorks},
    {Op::Floor_CountedMath, 2, 0, InPlace::kWorks},
    {Op::Fmod_TunedMathOfTwo, 8, 1},
    {Op::Frac_Math, 4, 0},
    {Op::GeGLU_MathOfTwo, 4, 0},
    {Op::Gelu_Gelu, 6, 3, InPlace::kWorks},
    {Op::Log_Logarithm, 0, 0, InPlace::kWorks},
    {Op::Log2_Math, 2, 0},
    {Op::Power_Power, 14, 4, InPlace::kWorks},
    {Op::Sigmoid_Math, 1, 1},
    {Op::Sign_Math, 3, 3},
    {Op::Silu_Silu, 0, 0, InPlace::kGivesOne},
    {Op::Sin_TunedMath, 8, 3, InPlace::kWorks, true},
    {Op::Sinh_Math, 4, 1},
    {Op::SwiGLU_SwiGLU, 6, 0},
    {Op::Tan_Math, 10, 4},
    {Op::Tanh_TunedMath, 4, 1, InPlace::kWorks, false, 128},
    {Op::Trunc_Math, 2, 1, InPlace::kWorks},
    {Op::Xor_MathOfTwo, 1, 1},
    // The needs of these are not known, and they take at least this much.
    {Op::Digamma_CountedMath, 2, 2, InPlace::kForbidden, true},
    {Op::Lgamma_CountedMath, 2, 2, InPlace::kForbidden, true},
    {Op::Round_CountedMath, 1, 0, InPlace::kWorks},
};

constexpr auto kMathTraits = [] {
  std::array<MathTraits, static_cast<size_t>(Op::kCount)> table{};
  for (const MathTraits& traits : kListedTraits) {
    table[static_cast<size_t>(traits.op)] = traits;
  }
  return table;
}();

// Halves are computed as floats, so two parts make one temporary.
ScratchNeed InParts(int64_t parts, Type type, int64_t count, int64_t slice_bytes) {
  return {.slice = std::max<int64_t>(BytesOf(type, parts) / 4, 1) * slice_bytes,
          .least = parts * kRepeatBytes,
          .most = parts * WholeBlocks(BytesOf(type, count))};
}

ScratchNeed PowerScratch(const MathCall& call, ScratchNeed need, Type type, int64_t count) {
  const bool is_float = type.kind == Type::kFloat;
  const bool has_scalar = call.x.tensor == nullptr || call.y.tensor == nullptr;
  const int64_t parts = type.bits == 16 ? 14 : (is_float ? 4 : 6) + (has_scalar ? 1 : 0);
  const int64_t extra = is_float ? kRepeatBytes : 0;
  need.least = parts * BytesOf(type, 64) + extra;
  need.most = parts * WholeBlocks(BytesOf(type, count)) + extra;
  return need;
}

// Where the host's function differs from the rule of parts.
ScratchNeed OlderScratch(Op op, const MathCall& call, ScratchNeed need, Type type, int64_t count) {
  const bool is_half = type.bits == 16;
  switch (op) {
    case Op::Power_Power:
      return PowerScratch(call, need, type, count);
    case Op::ClampMax_Bound:
    case Op::ClampMin_Bound:  // it holds the bits of a comparison
      return {.slice = kBlockBytes, .least = kRepeatBytes / BytesOf(type), .most = count};
    case Op::Exp_Taylor:
      need.least /= is_half ? 2 : 1;
      return call.precise ? need : ScratchNeed{};
    case Op::FasterGelu_Gelu:
    case Op::FasterGeluV2_Gelu:
    case Op::Gelu_Gelu:
    case Op::Log2_Math:
      need.least /= is_half ? 2 : 1;
      return need;
    default:
      return need;
  }
}

ScratchNeed ScratchBesideRegisters(Op op, const MathCall& call, const ScratchNeed& older, Type type,
                                   int64_t count) {
  int64_t nbytes = 0;
  switch (op) {
    case Op::Exp_Taylor:
      return older;
    case Op::Power_Power:
      nbytes = type.kind == Type::kFloat ? 12 * count : 0;
      break;
    default:
      nbytes = call.precise ? 8 * RoundUp(count, 32) + 32 : 0;
  }
  return {.least = nbytes, .most = nbytes};
}

}  // namespace

MathNeeds NeedsOf(Op op, const MathCall& call, Type type, int64_t count) {
  const MathTraits& traits = kMathTraits[static_cast<size_t>(op)];
  const bool reuses = traits.reuses_floats && call.reuses_source && type == kFloat32;
  const int64_t parts =
      (type.bits == 16 ? traits.half_factor : traits.wide_factor) - (reuses ? 1 : 0);
  MathNeeds needs;
  needs.scratch =
      OlderScratch(op, call, InParts(parts, type, count, traits.slice_bytes), type, count);
  if (WorksInRegisters()) {
    needs.scratch = ScratchBesideRegisters(op, call, needs.scratch, type, count);
  } else {
    needs.destroys_source = reuses && needs.scratch.most != 0;
    needs.divides_by_dst = traits.in_place == InPlace::kGivesOne;
  }
  // Without its series, Exp is the plain instruction.
  const bool works = traits.in_place == InPlace::kWorks || (op == Op::Exp_Taylor && !call.precise);
  needs.overlap = needs.divides_by_dst ? Overlap::kNever
                  : works              ? Overlap::kByLane
                                       : Overlap::kDiscouraged;
  return needs;
}

}  // namespace optiling_kernel
