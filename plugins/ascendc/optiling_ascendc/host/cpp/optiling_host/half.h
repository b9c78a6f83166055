// The 16-bit floats of Ops::Base. Both round to the nearest value, and to the even one on a tie.
#ifndef OPTILING_HOST_HALF_H_
#define OPTILING_HOST_HALF_H_

#include <cstdint>
#include <type_traits>

namespace optiling_host {

uint16_t ToFloat16Bits(float value);
float FromFloat16Bits(uint16_t bits);
uint16_t ToBfloat16Bits(float value);
float FromBfloat16Bits(uint16_t bits);

}  // namespace optiling_host

namespace Ops::Base {

struct fp16_t {
  fp16_t() = default;
  // A uint16_t is taken as the bits, and any other number as the value.
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  fp16_t(Number number)
      : val(std::is_same_v<Number, uint16_t>
                ? static_cast<uint16_t>(number)
                : optiling_host::ToFloat16Bits(static_cast<float>(number))) {}
  float toFloat() const { return optiling_host::FromFloat16Bits(val); }
  operator float() const { return toFloat(); }

  uint16_t val = 0;
};

struct bfloat16 {
  bfloat16() = default;
  bfloat16(float number) : value(optiling_host::ToBfloat16Bits(number)) {}
  operator float() const { return optiling_host::FromBfloat16Bits(value); }

  uint16_t value = 0;
};

}  // namespace Ops::Base

#endif  // OPTILING_HOST_HALF_H_
