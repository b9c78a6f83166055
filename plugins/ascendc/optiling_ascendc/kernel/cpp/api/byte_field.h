#ifndef OPTILING_KERNEL_API_BYTE_FIELD_H_
#define OPTILING_KERNEL_API_BYTE_FIELD_H_

#include "macros.h"
#include "scalars.h"

namespace optiling_kernel {

// A member of a struct of parameters that has 8 bits on the device. It reads as a uint8_t, and
// keeps what the kernel gave it, so that the instruction can tell that it has wrapped.
struct ByteField {
  OPTILING_INLINE constexpr explicit ByteField(int64_t value) : given(value) {}
  OPTILING_INLINE constexpr operator uint8_t() const { return static_cast<uint8_t>(given); }

  OPTILING_INLINE constexpr ByteField& operator=(int64_t value) {
    given = value;
    return *this;
  }
  constexpr ByteField& operator+=(int64_t value) { return *this = *this + value; }
  constexpr ByteField& operator-=(int64_t value) { return *this = *this - value; }
  constexpr ByteField& operator*=(int64_t value) { return *this = *this * value; }
  constexpr ByteField& operator/=(int64_t value) { return *this = *this / value; }
  constexpr ByteField& operator++() { return *this += 1; }
  constexpr ByteField& operator--() { return *this -= 1; }
  constexpr uint8_t operator++(int) { return static_cast<uint8_t>(++*this - 1); }
  constexpr uint8_t operator--(int) { return static_cast<uint8_t>(--*this + 1); }

  int64_t given;
};

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_API_BYTE_FIELD_H_
