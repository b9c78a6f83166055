// The element types, and how a number is rounded to a narrower float.
#ifndef OPTILING_KERNEL_SCALARS_H_
#define OPTILING_KERNEL_SCALARS_H_

#include <stddef.h>
#include <stdint.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace AscendC {
enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  UNKNOWN
};
}  // namespace AscendC

namespace optiling_kernel {

using AscendC::RoundMode;

// An element type at run time. An opaque one can be moved, but not computed with.
struct Type {
  enum Kind : uint8_t { kOpaque, kSigned, kUnsigned, kFloat };
  Kind kind = kOpaque;
  uint8_t mantissa = 0;
  uint16_t bits = 0;
  constexpr bool operator==(const Type&) const = default;
};

inline constexpr Type kHalf{Type::kFloat, 10, 16};
inline constexpr Type kBfloat16{Type::kFloat, 7, 16};
inline constexpr Type kFloat32{Type::kFloat, 23, 32};
inline constexpr Type kFloat64{Type::kFloat, 52, 64};

// Whether a magnitude that was cut to `kept`, losing `lost`, rounds away from zero.
constexpr bool RoundsUp(uint64_t kept, uint64_t lost, uint64_t halfway, bool negative,
                        RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR:
      return lost != 0 && negative;
    case RoundMode::CAST_CEIL:
      return lost != 0 && !negative;
    case RoundMode::CAST_ROUND:
      return lost >= halfway;
    case RoundMode::CAST_TRUNC:
      return false;
    case RoundMode::CAST_ODD:
      return lost != 0 && kept % 2 == 0;
    default:
      return lost > halfway || (lost == halfway && kept % 2 == 1);
  }
}

// The bits of `value` in a float type that is narrower than double.
// NOLINTBEGIN(clang-analyzer-core.BitwiseShift): it cannot know that a float's widths fit together
constexpr uint64_t EncodeFloat(double value, Type type, RoundMode mode = RoundMode::CAST_RINT) {
  const auto raw = __builtin_bit_cast(uint64_t, value);
  const bool negative = raw >> 63 != 0;
  const int exponent_bits = type.bits - 1 - type.mantissa;
  const uint64_t sign = raw >> 63 << (type.bits - 1);
  const uint64_t infinity = ((uint64_t{1} << exponent_bits) - 1) << type.mantissa;
  const int biased = static_cast<int>(raw >> 52 & 0x7FF);
  const uint64_t fraction = raw & ((uint64_t{1} << 52) - 1);
  if (biased == 0x7FF) {
    return sign | infinity | (fraction != 0 ? uint64_t{1} << (type.mantissa - 1) : 0);
  }
  const int exponent = biased - 1023 + (1 << (exponent_bits - 1)) - 1;
  const uint64_t significand = fraction | (biased != 0 ? uint64_t{1} << 52 : 0);
  const int wanted_shift = 52 - type.mantissa + (exponent < 1 ? 1 - exponent : 0);
  const int shift = wanted_shift < 63 ? wanted_shift : 63;
  const uint64_t kept = significand >> shift;
  const bool up =
      RoundsUp(kept, significand - (kept << shift), uint64_t{1} << (shift - 1), negative, mode);
  // The significand's leading bit adds the last 1 to the exponent, and a carry adds one more.
  const uint64_t magnitude =
      (exponent < 1 ? 0 : static_cast<uint64_t>(exponent - 1) << type.mantissa) + kept +
      (up ? 1 : 0);
  if (magnitude < infinity) {
    return sign | magnitude;
  }
  return sign | (RoundsUp(1, 2, 1, negative, mode) ? infinity : infinity - 1);
}
// NOLINTEND(clang-analyzer-core.BitwiseShift)

constexpr float DecodeHalf(uint16_t bits) {
  const uint32_t sign = static_cast<uint32_t>(bits & 0x8000U) << 16;
  const uint32_t rest = static_cast<uint32_t>(bits & 0x7FFFU) << 13;
  if ((bits & 0x7C00U) == 0x7C00U) {
    return __builtin_bit_cast(float, sign | 0x7F800000U | rest);
  }
  return __builtin_bit_cast(float, sign | rest) * 0x1p112F;
}

// A 16-bit float. It converts both ways without a cast, as the device's types do.
template <int kMantissa>
struct Float16 {
  static constexpr Type kType{Type::kFloat, kMantissa, 16};
  uint16_t val;

  Float16() = default;
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, double>>>
  constexpr Float16(const T& value)
      : val(static_cast<uint16_t>(EncodeFloat(static_cast<double>(value), kType))) {}
  constexpr operator float() const {
    return kType == kHalf ? DecodeHalf(val)
                          : __builtin_bit_cast(float, static_cast<uint32_t>(val) << 16);
  }
  constexpr Float16 operator-() const { return FromBits(val ^ 0x8000U); }
  constexpr Float16& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  constexpr Float16& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  constexpr Float16& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  constexpr Float16& operator/=(float other) { return *this = static_cast<float>(*this) / other; }
  static constexpr Float16 FromBits(uint16_t bits) { return __builtin_bit_cast(Float16, bits); }
};

// A type whose values we only move. `kTag` keeps those of one size apart.
template <int kBits, int kTag, Type::Kind kKind = Type::kOpaque>
struct Packed {
  static constexpr Type kType{kKind, 0, kBits};
  uint8_t storage[(kBits + 7) / 8];

  Packed() = default;
  constexpr Packed(int bits) : storage{static_cast<uint8_t>(bits)} {}
};

template <typename T>
struct Complex {
  T real;
  T imag;

  Complex() = default;
  constexpr Complex(T real_part, T imaginary_part) : real(real_part), imag(imaginary_part) {}
  constexpr Complex(double real_part) : real(real_part), imag(0) {}
};

template <typename T>
constexpr Type TypeOf() {
  if constexpr (requires { T::kType; }) {
    return T::kType;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? kFloat32 : kFloat64;
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {std::is_signed_v<T> ? Type::kSigned : Type::kUnsigned, 0, 8 * sizeof(T)};
  } else {
    return {Type::kOpaque, 0, 8 * sizeof(T)};
  }
}

template <typename T>
inline constexpr Type kTypeOf = TypeOf<std::remove_cv_t<T>>();

// One element with its type, such as the scalar operand of an instruction.
struct Scalar {
  Type type;
  uint64_t bits;
};

template <typename T>
[[gnu::always_inline]] inline Scalar ScalarOf(const T& value) {
  Scalar scalar{kTypeOf<T>, 0};
  __builtin_memcpy(&scalar.bits, &value, sizeof(T) < 8 ? sizeof(T) : 8);
  return scalar;
}

}  // namespace optiling_kernel

using half = optiling_kernel::Float16<10>;
using bfloat16_t = optiling_kernel::Float16<7>;
// Kernels ask whether it is a macro, and also use the compiler's own name for it.
#define bfloat16_t bfloat16_t
#define __bf16 bfloat16_t
using float32_t = float;
using float16_t = half;

namespace AscendC {
using int4b_t = optiling_kernel::Packed<4, 0, optiling_kernel::Type::kSigned>;
}  // namespace AscendC

#if __NPU_ARCH__ == 3510
using hifloat8_t = optiling_kernel::Packed<8, 0>;
using fp8_e5m2_t = optiling_kernel::Packed<8, 1>;
using fp8_e4m3fn_t = optiling_kernel::Packed<8, 2>;
using fp8_e8m0_t = optiling_kernel::Packed<8, 3>;
using fp4x2_e2m1_t = optiling_kernel::Packed<4, 1>;
using fp4x2_e1m2_t = optiling_kernel::Packed<4, 2>;
using int4x2_t = optiling_kernel::Packed<4, 3>;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e8m0_t = fp8_e8m0_t;
using complex32 = optiling_kernel::Complex<half>;
using complex64 = optiling_kernel::Complex<float>;
#endif

template <int kMantissa>
struct std::numeric_limits<optiling_kernel::Float16<kMantissa>> {
  using Float = optiling_kernel::Float16<kMantissa>;
  static constexpr bool is_specialized = true;
  static constexpr bool has_infinity = true;
  static constexpr uint16_t kInfinity = 0x7FFF >> kMantissa << kMantissa;
  static constexpr Float infinity() { return Float::FromBits(kInfinity); }
  static constexpr Float quiet_NaN() { return Float::FromBits(0x7FFF); }
  static constexpr Float max() { return Float::FromBits(kInfinity - 1); }
  static constexpr Float lowest() { return -max(); }
  static constexpr Float min() { return Float::FromBits(1 << kMantissa); }
  static constexpr Float epsilon() { return 1.0 / (1 << kMantissa); }
};

#endif  // OPTILING_KERNEL_SCALARS_H_
