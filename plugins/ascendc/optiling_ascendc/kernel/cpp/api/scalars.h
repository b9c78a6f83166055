// The element types, and how a number is rounded to a narrower float.
#ifndef OPTILING_KERNEL_API_SCALARS_H_
#define OPTILING_KERNEL_API_SCALARS_H_

#include <stddef.h>
#include <stdint.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "../../../cpp/optiling_common/floats.h"

namespace AscendC {
using optiling_common::RoundMode;
}  // namespace AscendC

namespace optiling_kernel {

using optiling_common::BitCast, optiling_common::DecodeHalf, optiling_common::RoundMode;

// An element type at run time. Small floats, of 8 bits or fewer, complex numbers and opaque types
// can be moved, but not computed with. A complex number has the mantissa of its parts.
struct Type {
  enum Kind : uint8_t { kOpaque, kBool, kSigned, kUnsigned, kFloat, kSmallFloat, kComplex };
  Kind kind = kOpaque;
  uint8_t mantissa = 0;
  uint16_t bits = 0;
  constexpr bool operator==(const Type&) const = default;
};

inline constexpr Type kHalf{Type::kFloat, 10, 16};
inline constexpr Type kBfloat16{Type::kFloat, 7, 16};
inline constexpr Type kFloat32{Type::kFloat, 23, 32};
inline constexpr Type kFloat64{Type::kFloat, 52, 64};

// The bits of a double. A constant finds them by arithmetic, as g++ 10 has no constant bit cast.
constexpr uint64_t BitsOf(double value) {
  if (!__builtin_is_constant_evaluated()) {
    return BitCast<uint64_t>(value);
  }
  const uint64_t sign = __builtin_copysign(1.0, value) < 0 ? uint64_t{1} << 63 : 0;
  if (__builtin_isnan(value) || __builtin_isinf(value)) {
    return sign | uint64_t{0x7FF} << 52 | (__builtin_isnan(value) ? uint64_t{1} << 51 : 0);
  }
  double rest = sign != 0 ? -value : value;
  uint64_t exponent = 1022;
  while (rest >= 2) {
    rest /= 2;
    ++exponent;
  }
  while (rest < 1 && exponent > 0) {
    rest *= 2;
    --exponent;
  }
  return sign | ((exponent << 52) + static_cast<uint64_t>(rest * 0x1p52));
}

// The bits of `value` in a float type that is narrower than double.
constexpr uint64_t EncodeFloat(double value, Type type, RoundMode mode = RoundMode::CAST_RINT) {
  return NarrowFloat(BitsOf(value), type.bits, type.mantissa, mode);
}

// The value of a constant 16-bit float.
constexpr float DecodeConstant(uint16_t bits, int mantissa) {
  const int highest = 0x7FFF >> mantissa;
  const int exponent = (bits & 0x7FFF) >> mantissa;
  const int fraction = bits & ((1 << mantissa) - 1);
  double value = exponent == 0 ? fraction : fraction + (1 << mantissa);
  for (int power = (exponent == 0 ? 1 : exponent) - highest / 2 - mantissa; power != 0;) {
    value *= power > 0 ? 2 : 0.5;
    power += power > 0 ? -1 : 1;
  }
  if (exponent == highest) {
    value = fraction != 0 ? __builtin_nan("") : __builtin_inf();
  }
  return static_cast<float>(bits >> 15 != 0 ? -value : value);
}

// In the runtime, which is optimised: a kernel is not.
uint16_t ToFloat16(double value, Type type);
float FromFloat16(uint16_t bits, Type type);

// A 16-bit float. It converts both ways without a cast, as the device's types do.
template <int kMantissa>
struct Float16 {
  static constexpr Type kType{Type::kFloat, kMantissa, 16};
  uint16_t val;

  Float16() = default;
  // What may touch a memory of the chip is inlined, so that the access has the line of its caller.
  [[gnu::always_inline]] constexpr Float16(const Float16&) = default;
  [[gnu::always_inline]] constexpr Float16& operator=(const Float16&) = default;
  // As templates, these leave the type trivial to copy.
  template <typename = void>
  [[gnu::always_inline]] Float16(const volatile Float16& other) : val(other.val) {}
  template <typename = void>
  [[gnu::always_inline]] Float16& operator=(const volatile Float16& other) {
    val = other.val;
    return *this;
  }
  template <typename = void>
  [[gnu::always_inline]] Float16 operator=(const Float16& other) volatile {
    val = other.val;
    return other;
  }
  template <typename = void>
  [[gnu::always_inline]] void operator=(const volatile Float16& other) volatile {
    val = other.val;
  }
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, double>>>
  [[gnu::always_inline]] constexpr Float16(const T& value)
      : val(__builtin_is_constant_evaluated()
                ? static_cast<uint16_t>(EncodeFloat(static_cast<double>(value), kType))
                : ToFloat16(static_cast<double>(value), kType)) {}
  [[gnu::always_inline]] constexpr operator float() const {
    return __builtin_is_constant_evaluated() ? DecodeConstant(val, kMantissa)
                                             : FromFloat16(val, kType);
  }
  [[gnu::always_inline]] operator float() const volatile { return FromFloat16(val, kType); }
  constexpr Float16 operator-() const { return FromBits(val ^ 0x8000U); }
  [[gnu::always_inline]] constexpr Float16& operator+=(float other) {
    return *this = static_cast<float>(*this) + other;
  }
  [[gnu::always_inline]] constexpr Float16& operator-=(float other) {
    return *this = static_cast<float>(*this) - other;
  }
  [[gnu::always_inline]] constexpr Float16& operator*=(float other) {
    return *this = static_cast<float>(*this) * other;
  }
  [[gnu::always_inline]] constexpr Float16& operator/=(float other) {
    return *this = static_cast<float>(*this) / other;
  }
  static constexpr Float16 FromBits(uint16_t bits) {
    Float16 number{};
    number.val = bits;
    return number;
  }
};

// A type whose values we only move.
template <Type::Kind kKind, int kMantissa, int kBits>
struct Packed {
  static constexpr Type kType{kKind, kMantissa, kBits};
  uint8_t storage[(kBits + 7) / 8];

  Packed() = default;
  constexpr Packed(int bits) : storage{static_cast<uint8_t>(bits)} {}
};

template <typename T>
struct Complex {
  static constexpr Type kType{Type::kComplex, sizeof(T) == 2 ? 10 : 23, 16 * sizeof(T)};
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
  } else if constexpr (std::is_same_v<T, bool>) {
    return {Type::kBool, 0, 8};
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
using int4b_t = optiling_kernel::Packed<optiling_kernel::Type::kSigned, 0, 4>;
}  // namespace AscendC

#if __NPU_ARCH__ == 3510
using hifloat8_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 4, 8>;
using fp8_e5m2_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 2, 8>;
using fp8_e4m3fn_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 3, 8>;
using fp8_e8m0_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 0, 8>;
using fp4x2_e2m1_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 1, 4>;
using fp4x2_e1m2_t = optiling_kernel::Packed<optiling_kernel::Type::kSmallFloat, 2, 4>;
using int4x2_t = optiling_kernel::Packed<optiling_kernel::Type::kOpaque, 0, 4>;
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
  static constexpr Float signaling_NaN() {
    return Float::FromBits(kInfinity | 1 << (kMantissa - 2));
  }
  static constexpr Float denorm_min() { return Float::FromBits(1); }
  static constexpr Float max() { return Float::FromBits(kInfinity - 1); }
  static constexpr Float lowest() { return -max(); }
  static constexpr Float min() { return Float::FromBits(1 << kMantissa); }
  static constexpr Float epsilon() { return 1.0 / (1 << kMantissa); }
};

#endif  // OPTILING_KERNEL_API_SCALARS_H_
