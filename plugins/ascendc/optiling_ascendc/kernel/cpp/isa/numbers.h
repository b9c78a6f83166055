// Elements as numbers. Floats are computed in double and rounded once, which gives the exactly
// rounded result of each arithmetic operation. Integers are exact, and wrap when they are stored.
#ifndef OPTILING_KERNEL_ISA_NUMBERS_H_
#define OPTILING_KERNEL_ISA_NUMBERS_H_

#include <cstring>

#include "api/copies.h"
#include "api/scalars.h"
#include "isa/small_floats.h"

namespace optiling_kernel {

using Integer = __int128;

// `bit` counts from `base`. Elements narrower than a byte lie in it lowest first.
inline uint64_t LoadBits(const uint8_t* base, int64_t bit, int bits) {
  const uint8_t* at = base + (bit >> 3);
  const auto load = [at]<typename T>(T value) {
    std::memcpy(&value, at, sizeof(T));
    return uint64_t{value};
  };
  switch (bits) {
    case 8:
      return *at;
    case 16:
      return load(uint16_t{});
    case 32:
      return load(uint32_t{});
    case 64:
      return load(uint64_t{});
    default:
      return *at >> (bit & 7) & ((1U << bits) - 1);
  }
}

inline void StoreBits(uint8_t* base, int64_t bit, int bits, uint64_t value) {
  uint8_t* at = base + (bit >> 3);
  switch (bits) {
    case 8:
      std::memcpy(at, &value, 1);
      break;
    case 16:
      std::memcpy(at, &value, 2);
      break;
    case 32:
      std::memcpy(at, &value, 4);
      break;
    case 64:
      std::memcpy(at, &value, 8);
      break;
    default:
      const unsigned mask = ((1U << bits) - 1) << (bit & 7);
      // NOLINTNEXTLINE(clang-analyzer-core.*): the byte's other elements may come later
      *at = static_cast<uint8_t>((*at & ~mask) | (value << (bit & 7) & mask));
  }
}

inline Integer AsInteger(uint64_t bits, Type type) {
  const int unused = 64 - type.bits;
  return type.kind == Type::kSigned ? Integer{static_cast<int64_t>(bits << unused) >> unused}
                                    : Integer{bits << unused >> unused};
}

// The range of an integer type.
inline Integer LowestOf(Type type) {
  return type.kind == Type::kSigned ? -(Integer{1} << (type.bits - 1)) : 0;
}
inline Integer HighestOf(Type type) { return LowestOf(type) + (Integer{1} << type.bits) - 1; }

constexpr bool IsReal(Type type) {
  return type.kind == Type::kFloat || type.kind == Type::kSmallFloat;
}
// The type of each half of a complex number.
constexpr Type PartOf(Type complex) { return complex.bits == 32 ? kHalf : kFloat32; }

inline double AsReal(uint64_t bits, Type type) {
  if (type.kind == Type::kSmallFloat) {
    return DecodeSmallFloat(bits, type);
  }
  if (type.kind != Type::kFloat) {
    return static_cast<double>(AsInteger(bits, type));
  }
  if (type.bits == 16) {
    return type == kHalf ? DecodeHalf(static_cast<uint16_t>(bits))
                         : BitCast<float>(static_cast<uint32_t>(bits << 16));
  }
  return type.bits == 32 ? BitCast<float>(static_cast<uint32_t>(bits)) : BitCast<double>(bits);
}

double ToWhole(double value, RoundMode mode);
// The largest finite value of a float of 16 bits or fewer.
double LargestFloat(Type type);
// To an integer type it saturates, and NaN becomes 0.
uint64_t FromReal(double value, Type type, RoundMode mode = RoundMode::CAST_RINT);
// To an integer type it saturates.
uint64_t FromInteger(Integer value, Type type, RoundMode mode = RoundMode::CAST_RINT);
// What the Cast instruction gives.
uint64_t Convert(uint64_t bits, Type from, Type to, RoundMode mode);
// What C++ gives for a scalar that is passed where `to` is expected.
uint64_t ConvertScalar(Scalar scalar, Type to);
uint64_t Combination(uint64_t a, uint64_t b, Type type, Atomic mode);
// These give NaN if either is, and hold 0 to be greater than -0.
double Greater(double a, double b);
double Lesser(double a, double b);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_NUMBERS_H_
