// Elements as numbers. Floats are computed in double and rounded once, which gives the exactly
// rounded result of each arithmetic operation. Integers are exact, and wrap when they are stored.
#ifndef OPTILING_KERNEL_ISA_NUMBERS_H_
#define OPTILING_KERNEL_ISA_NUMBERS_H_

#include <cstring>

#include "api/copies.h"
#include "api/scalars.h"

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
      *at = static_cast<uint8_t>((*at & ~mask) | (value << (bit & 7) & mask));
  }
}

inline Integer AsInteger(uint64_t bits, Type type) {
  const int unused = 64 - type.bits;
  return type.kind == Type::kSigned ? Integer{static_cast<int64_t>(bits << unused) >> unused}
                                    : Integer{bits << unused >> unused};
}

inline double AsReal(uint64_t bits, Type type) {
  if (type.kind != Type::kFloat) {
    return static_cast<double>(AsInteger(bits, type));
  }
  if (type.bits == 16) {
    return type == kHalf ? DecodeHalf(static_cast<uint16_t>(bits))
                         : BitCast<float>(static_cast<uint32_t>(bits << 16));
  }
  return type.bits == 32 ? BitCast<float>(static_cast<uint32_t>(bits))
                         : BitCast<double>(bits);
}

// To an integer type it saturates, and NaN becomes 0.
uint64_t FromReal(double value, Type type, RoundMode mode = RoundMode::CAST_RINT);
// What the Cast instruction gives.
uint64_t Convert(uint64_t bits, Type from, Type to, RoundMode mode);
// What C++ gives for a scalar that is passed where `to` is expected.
uint64_t ConvertScalar(Scalar scalar, Type to);
uint64_t Combination(uint64_t a, uint64_t b, Type type, Atomic mode);
// These give NaN if either is.
double Greater(double a, double b);
double Lesser(double a, double b);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_NUMBERS_H_
