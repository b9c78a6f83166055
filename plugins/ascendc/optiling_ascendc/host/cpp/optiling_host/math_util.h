// The arithmetic of Ops::Base. Each function takes one type for both arguments: operators
// declare overloads of their own for mixed ones.
#ifndef OPTILING_HOST_MATH_UTIL_H_
#define OPTILING_HOST_MATH_UTIL_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace optiling_host {
template <typename T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, T>;
}  // namespace optiling_host

namespace Ops::Base {

// Truncates towards zero. A zero divisor gives x.
template <typename T>
constexpr optiling_host::IfInteger<T> FloorDiv(T x, T divisor) {
  return divisor == 0 ? x : x / divisor;
}

// A zero divisor gives x.
template <typename T>
constexpr optiling_host::IfInteger<T> CeilDiv(T x, T divisor) {
  if (divisor == 0) return x;
  const bool rounds_up = x % divisor != 0 && (x > 0) == (divisor > 0);
  return x / divisor + (rounds_up ? 1 : 0);
}

template <typename T>
constexpr optiling_host::IfInteger<T> FloorAlign(T x, T align) {
  return align == 0 ? 0 : x / align * align;
}

// The type's maximum on overflow.
template <typename T>
constexpr optiling_host::IfInteger<T> CeilAlign(T x, T align) {
  if (align == 0) return 0;
  const T count = CeilDiv(x, align);
  constexpr T most = std::numeric_limits<T>::max();
  return count > most / align ? most : count * align;
}

// The largest power of two up to n, and at least 1.
template <typename T>
constexpr optiling_host::IfInteger<T> LastPow2(T n) {
  T power = 1;
  while (power <= n / 2) power *= 2;
  return power;
}

// As in CANN, an infinity equals every number of its sign.
template <typename T>
bool IsFloatEqual(T left, T right) {
  if (std::isnan(left) || std::isnan(right)) return false;
  if (std::isinf(left) || std::isinf(right)) return std::signbit(left) == std::signbit(right);
  return std::fabs(left - right) <= std::numeric_limits<T>::epsilon();
}

struct SplitResult {
  int64_t splitCount = 0;
  int64_t splitFactor = 0;      // 0 where a split by a factor gives one part.
  int64_t splitTailFactor = 0;  // Never 0: a whole last part counts as the tail.
};

// These give false unless both numbers are positive.
bool SplitIntoEqualByFactor(int64_t length, int64_t factor, SplitResult& result);
bool SplitIntoEqualByParts(int64_t length, int64_t parts, SplitResult& result);

}  // namespace Ops::Base

#endif  // OPTILING_HOST_MATH_UTIL_H_
