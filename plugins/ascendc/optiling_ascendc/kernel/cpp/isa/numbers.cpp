#include "isa/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "api/utilities.h"

namespace optiling_kernel {
namespace {

double ToDouble(Integer value, RoundMode mode) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  const int cut = std::max(static_cast<int>(std::bit_width(magnitude)) - 53, 0);
  const uint64_t kept = magnitude >> cut;
  const bool up = cut > 0 && RoundsUp(kept, magnitude - (kept << cut), uint64_t{1} << (cut - 1),
                                      value < 0, mode);
  return std::ldexp(static_cast<double>(kept + (up ? 1 : 0)), cut) * (value < 0 ? -1 : 1);
}

}  // namespace

double ToWhole(double value, RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR:
      return std::floor(value);
    case RoundMode::CAST_CEIL:
      return std::ceil(value);
    case RoundMode::CAST_ROUND:
      return std::round(value);
    case RoundMode::CAST_TRUNC:
      return std::trunc(value);
    default:
      return std::rint(value);
  }
}

double LargestFloat(Type type) {
  if (type.kind == Type::kSmallFloat) {
    return LargestSmallFloat(type);
  }
  return type == kHalf ? 0x1.ffcp15 : 0x1.fep127;
}

uint64_t FromReal(double value, Type type, RoundMode mode) {
  if (type == kFloat64) {
    return BitCast<uint64_t>(value);
  }
  if (type == kFloat32 && mode <= RoundMode::CAST_RINT) {
    return BitCast<uint32_t>(static_cast<float>(value));
  }
  if (type.kind == Type::kFloat) {
    return EncodeFloat(value, type, mode);
  }
  if (type.kind == Type::kSmallFloat) {
    return EncodeSmallFloat(value, type, mode);
  }
  if (std::isnan(value)) {
    return 0;
  }
  return FromInteger(static_cast<Integer>(std::clamp(ToWhole(value, mode), -0x1p65, 0x1p65)), type);
}

uint64_t FromInteger(Integer value, Type type, RoundMode mode) {
  if (!IsReal(type)) {
    return static_cast<uint64_t>(std::clamp(value, LowestOf(type), HighestOf(type)));
  }
  // A double that was rounded to odd rounds to a narrower float as the integer itself would.
  return FromReal(ToDouble(value, type == kFloat64 ? mode : RoundMode::CAST_ODD), type, mode);
}

uint64_t Convert(uint64_t bits, Type from, Type to, RoundMode mode) {
  if (!IsReal(from)) {
    return FromInteger(AsInteger(bits, from), to, mode);
  }
  // Within one float type, a cast rounds to whole numbers.
  const double value = AsReal(bits, from);
  return FromReal(from == to && mode != RoundMode::CAST_NONE ? ToWhole(value, mode) : value, to,
                  mode);
}

uint64_t ConvertScalar(Scalar scalar, Type to) {
  if (scalar.type == to || scalar.type.kind == Type::kOpaque || to.kind == Type::kOpaque) {
    return scalar.bits;
  }
  if (to.kind == Type::kFloat) {
    return Convert(scalar.bits, scalar.type, to, RoundMode::CAST_RINT);
  }
  return scalar.type.kind == Type::kFloat
             ? Convert(scalar.bits, scalar.type, to, RoundMode::CAST_TRUNC)
             : static_cast<uint64_t>(AsInteger(scalar.bits, scalar.type));
}

double Greater(double a, double b) {
  return a > b || std::isnan(a) || (a == b && std::signbit(b)) ? a : b;
}
double Lesser(double a, double b) {
  return a < b || std::isnan(a) || (a == b && std::signbit(a)) ? a : b;
}

uint64_t Combination(uint64_t a, uint64_t b, Type type, Atomic mode) {
  if (type.kind == Type::kFloat) {
    const double x = AsReal(a, type);
    const double y = AsReal(b, type);
    return FromReal(mode == Atomic::kAdd   ? x + y
                    : mode == Atomic::kMax ? Greater(x, y)
                                           : Lesser(x, y),
                    type);
  }
  const Integer x = AsInteger(a, type);
  const Integer y = AsInteger(b, type);
  return static_cast<uint64_t>(mode == Atomic::kAdd   ? x + y
                               : mode == Atomic::kMax ? std::max(x, y)
                                                      : std::min(x, y));
}

int32_t RoundToInt32(float value, RoundMode mode) {
  return static_cast<int32_t>(FromReal(value, kTypeOf<int32_t>, mode));
}

uint16_t ToFloat16(double value, Type type) {
  return static_cast<uint16_t>(EncodeFloat(value, type));
}

float FromFloat16(uint16_t bits, Type type) { return static_cast<float>(AsReal(bits, type)); }

float SquareRoot(float value) { return std::sqrt(value); }

}  // namespace optiling_kernel
