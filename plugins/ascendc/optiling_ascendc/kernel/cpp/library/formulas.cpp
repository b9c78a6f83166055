#include "library/formulas.h"

#include <array>
#include <cmath>
#include <numbers>

namespace optiling_kernel {
namespace {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

// The approximation by tanh.
double Gelu(double x) { return x * Logistic(1.5957691216057308 * (x + 0.044715 * x * x * x)); }

// It takes a parabola for erf.
double ParabolicGelu(double x) {
  const double distance = std::min(std::fabs(0.7071 * x), 1.769) - 1.769;
  return x * (std::copysign(0.5 - 0.1444 * distance * distance, x) + 0.5);
}

double Digamma(double x) {
  if (x <= 0 && x == std::floor(x)) {
    return x == 0 ? -1 / x : std::nan("");
  }
  double sum = 0;
  if (x < 0) {
    sum = -std::numbers::pi / std::tan(std::numbers::pi * (x - std::floor(x)));
    x = 1 - x;
  }
  // The asymptotic series is exact enough from 10 on.
  while (x < 10) {
    sum -= 1 / x;
    x += 1;
  }
  const double u = 1 / (x * x);
  return sum + std::log(x) - 0.5 / x - u * (1.0 / 12 - u * (1.0 / 120 - u * (1.0 / 252 - u / 240)));
}

double Raised(double base, double exponent) { return std::pow(base, exponent); }

// Modulo 2^64, which is all that is stored.
Integer Raised(Integer base, Integer exponent) {
  uint64_t result = exponent >= 0 || base == 1 || base == -1 ? 1 : 0;
  auto square = static_cast<uint64_t>(base);
  for (Integer rest = exponent < 0 ? -exponent : exponent; rest > 0; rest >>= 1, square *= square) {
    result *= (rest & 1) != 0 ? square : 1;
  }
  return result;
}

Integer Widened(int64_t bits, bool is_unsigned) {
  return is_unsigned ? Integer{static_cast<uint64_t>(bits)} : Integer{bits};
}

// Floats are computed in double, so that a formula of several steps rounds once.
#define OPTILING_ON_FLOATS(value)                    \
  [](FormulaChunk<float>& chunk) {                   \
    for (int64_t at = 0; at < chunk.count; ++at) {   \
      const double x = chunk.x[at];                  \
      [[maybe_unused]] const double y = chunk.y[at]; \
      [[maybe_unused]] const double z = chunk.z[at]; \
      chunk.x[at] = static_cast<float>(value);       \
    }                                                \
  }
#define OPTILING_ON_INTEGERS(value)                                               \
  [](FormulaChunk<int64_t>& chunk) {                                              \
    for (int64_t at = 0; at < chunk.count; ++at) {                                \
      const Integer x = Widened(chunk.x[at], chunk.is_unsigned);                  \
      [[maybe_unused]] const Integer y = Widened(chunk.y[at], chunk.is_unsigned); \
      [[maybe_unused]] const Integer z = Widened(chunk.z[at], chunk.is_unsigned); \
      chunk.x[at] = static_cast<int64_t>(value);                                  \
    }                                                                             \
  }
#define REAL(value) {OPTILING_ON_FLOATS(value), nullptr}
#define INTEGER(value) {nullptr, OPTILING_ON_INTEGERS(value)}
#define BOTH(value) {OPTILING_ON_FLOATS(value), OPTILING_ON_INTEGERS(value)}

constexpr auto kRoutineFormulas = [] {
  constexpr RoutineFormula kByForm;
  std::array<RoutineFormula, static_cast<size_t>(Op::kCount)> table{};
#define OPTILING_INSTRUCTION(name, form, pipe, cost, dtypes, ...) \
  table[static_cast<size_t>(Op::name##_##form)] = __VA_ARGS__;
#define OPTILING_NEWER_INSTRUCTION OPTILING_INSTRUCTION
#include "isa/rows/routines.def"
#undef OPTILING_NEWER_INSTRUCTION
#undef OPTILING_INSTRUCTION
  return table;
}();

#undef BOTH
#undef INTEGER
#undef REAL
#undef OPTILING_ON_INTEGERS
#undef OPTILING_ON_FLOATS

}  // namespace

const RoutineFormula& RoutineFormulaOf(Op op) { return kRoutineFormulas[static_cast<size_t>(op)]; }

}  // namespace optiling_kernel
