// The scalar functions of SIMT code. The C library's own serve, declared here without its header.
#ifndef OPTILING_KERNEL_API_SIMT_MATH_H_
#define OPTILING_KERNEL_API_SIMT_MATH_H_

#include "scalars.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are CANN's names.
extern "C" {
float acosf(float) noexcept, asinf(float) noexcept, atanf(float) noexcept, ceilf(float) noexcept;
float cosf(float) noexcept, erff(float) noexcept, exp2f(float) noexcept, expf(float) noexcept;
float expm1f(float) noexcept, fabsf(float) noexcept, floorf(float) noexcept, log1pf(float) noexcept;
float log2f(float) noexcept, logf(float) noexcept, rintf(float) noexcept, roundf(float) noexcept;
float sinf(float) noexcept, sqrtf(float) noexcept, tanf(float) noexcept, tanhf(float) noexcept;
float truncf(float) noexcept, atan2f(float, float) noexcept, copysignf(float, float) noexcept;
float fmaxf(float, float) noexcept, fminf(float, float) noexcept, fmodf(float, float) noexcept;
float powf(float, float) noexcept, fmaf(float, float, float) noexcept;
}

inline float rsqrtf(float value) { return 1 / sqrtf(value); }
template <typename T>
bool isnan(T value) {
  return __builtin_isnan(static_cast<float>(value));
}
template <typename T>
bool isinf(T value) {
  return __builtin_isinf(static_cast<float>(value));
}
template <typename T>
bool isfinite(T value) {
  return __builtin_isfinite(static_cast<float>(value));
}

constexpr float __half2float(half value) { return value; }
constexpr float __bfloat162float(bfloat16_t value) { return value; }
constexpr half __float2half(float value) { return value; }
constexpr half __float2half_rn(float value) { return value; }
constexpr bfloat16_t __float2bfloat16(float value) { return value; }
constexpr bfloat16_t __float2bfloat16_rn(float value) { return value; }
constexpr uint32_t __umulhi(uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace AscendC::Simt {

inline float Ceil(float value) { return ceilf(value); }
inline float Cos(float value) { return cosf(value); }
inline float Exp(float value) { return expf(value); }
inline float Floor(float value) { return floorf(value); }
inline float Log(float value) { return logf(value); }
inline float Rint(float value) { return rintf(value); }
inline float Sin(float value) { return sinf(value); }
inline float Sqrt(float value) { return sqrtf(value); }
inline bool IsInf(float value) { return isinf(value); }
inline bool IsNan(float value) { return isnan(value); }
template <typename T>
T Min(T a, T b) {
  return b < a ? b : a;
}
template <typename T>
T Max(T a, T b) {
  return a < b ? b : a;
}
template <typename T>
T Abs(T value) {
  return value < 0 ? -value : value;
}

}  // namespace AscendC::Simt

#endif  // OPTILING_KERNEL_API_SIMT_MATH_H_
