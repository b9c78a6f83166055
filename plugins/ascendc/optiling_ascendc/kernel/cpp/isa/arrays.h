// Whole arrays of elements as floats or integers, and back. Computing on such arrays lets the
// compiler vectorise, and needs one loop for all element types.
//
//   float x[kChunk];
//   LoadFloats(src, from, count, x);
//   ...
//   StoreFloats(dst, from, count, x);
#ifndef OPTILING_KERNEL_ISA_ARRAYS_H_
#define OPTILING_KERNEL_ISA_ARRAYS_H_

#include "isa/issue.h"
#include "isa/numbers.h"

namespace optiling_kernel {

// A length for arrays on the stack. It is a whole number of repeats for every type.
inline constexpr int64_t kChunk = 512;

// `elements` are packed. Wide integers and doubles round to the nearest float.
void ToFloats(const void* elements, Type type, int64_t count, float* floats);
// Each float becomes what `FromReal` gives.
void FromFloats(const float* floats, int64_t count, Type type, void* elements,
                RoundMode mode = RoundMode::CAST_RINT);
// An element that is no signed integer counts as its bits.
void ToIntegers(const void* elements, Type type, int64_t count, int64_t* integers);
// Keeps the low bits.
void FromIntegers(const int64_t* integers, int64_t count, Type type, void* elements);

// The same on a part of an operand's walk, of any length. Lanes that the mask leaves out are loaded
// as 0. `StoreFloats` saturates 16-bit floats if the core's control register asks for that.
void LoadFloats(const Operand& operand, int64_t from, int64_t count, float* floats);
void StoreFloats(const Operand& operand, int64_t from, int64_t count, const float* floats,
                 RoundMode mode = RoundMode::CAST_RINT);
void LoadIntegers(const Operand& operand, int64_t from, int64_t count, int64_t* integers);
void StoreIntegers(const Operand& operand, int64_t from, int64_t count, const int64_t* integers);

// The bits of the nearest half, with no branch.
inline uint16_t EncodeHalf(float value) {
  const auto raw = BitCast<uint32_t>(value);
  const auto magnitude = static_cast<int32_t>(raw & 0x7FFFFFFF);
  // Adding 0.5 leaves a subnormal half in the low bits, rounded.
  const int32_t subnormal = BitCast<int32_t>(BitCast<float>(magnitude) + 0.5F) - 0x3F000000;
  const int32_t normal = (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  const int32_t is_subnormal = -static_cast<int32_t>(magnitude < 113 << 23);
  const int32_t finite = (subnormal & is_subnormal) | (normal & ~is_subnormal);
  const int32_t nan = magnitude > 0x7F800000 ? 0x200 : 0;
  return static_cast<uint16_t>((raw >> 16 & 0x8000) | std::min(finite, 0x7C00) | nan);
}

inline uint16_t EncodeBfloat16(float value) {
  const auto raw = BitCast<uint32_t>(value);
  const uint32_t nan = (raw & 0x80000000) | 0x7FC00000;
  const uint32_t rounded = raw + 0x7FFF + (raw >> 16 & 1);
  return static_cast<uint16_t>(((raw & 0x7FFFFFFF) > 0x7F800000 ? nan : rounded) >> 16);
}

// What is left of a float that is kept as half, bfloat16 or float.
inline float RoundedTo(Type type, float value) {
  if (type.bits != 16) {
    return value;
  }
  return type == kHalf ? DecodeHalf(EncodeHalf(value))
                       : BitCast<float>(uint32_t{EncodeBfloat16(value)} << 16);
}

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_ARRAYS_H_
