// Instructions that work lane by lane: arithmetic, casts, comparisons and selections.
#include <array>
#include <cmath>

#include "runtime/cores.h"
#include "runtime/instruction.h"

namespace optiling_kernel {
namespace {

// The arguments of a formula are the sources `a` and `b`, and what the destination held, `d`.
using OnReals = double (*)(double a, double b, double d);
using OnIntegers = Integer (*)(Integer a, Integer b, Integer d);

enum class Sources : uint8_t { kNone, kOne, kTwo, kTensorAndScalar };

struct Formula {
  Sources sources = Sources::kNone;
  OnReals on_reals = nullptr;
  OnIntegers on_integers = nullptr;  // without `on_reals`, floats are taken as their bits
  bool reads_destination = false;
};

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
Integer Quotient(Integer a, Integer b) { return b == 0 ? -1 : a / b; }

Integer IntegerPower(Integer base, Integer exponent) {
  auto result = static_cast<uint64_t>(exponent >= 0 || base * base == 1 ? 1 : 0);
  auto square = static_cast<uint64_t>(base);
  for (Integer rest = exponent < 0 ? -exponent : exponent; rest > 0; rest >>= 1, square *= square) {
    result *= (rest & 1) != 0 ? square : 1;
  }
  return result;
}

// The product modulo 2^64, which is all that is stored.
Integer Product(Integer a, Integer b) {
  const uint64_t product = static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
  return product;
}

#define OPTILING_FORMULA(T, value) \
  []([[maybe_unused]] T a, [[maybe_unused]] T b, [[maybe_unused]] T d) -> T { return value; }
#define REAL(value) OPTILING_FORMULA(double, value)
#define INTEGER(value) OPTILING_FORMULA(Integer, value)
#define BOTH(value) REAL(value), INTEGER(value)

constexpr auto kFormulas = [] {
  std::array<Formula, static_cast<size_t>(Op::kCount)> table{};
  const auto unary = [&](Op op, OnReals on_reals, OnIntegers on_integers = nullptr) {
    table[static_cast<size_t>(op)] = {Sources::kOne, on_reals, on_integers};
  };
  // `with_scalar` is the twin whose second source is a scalar. Either may be kCount, for none.
  const auto binary = [&](Op op, Op with_scalar, OnReals on_reals, OnIntegers on_integers = nullptr,
                          bool reads_destination = false) {
    if (op != Op::kCount) {
      table[static_cast<size_t>(op)] = {Sources::kTwo, on_reals, on_integers, reads_destination};
    }
    if (with_scalar != Op::kCount) {
      table[static_cast<size_t>(with_scalar)] = {Sources::kTensorAndScalar, on_reals, on_integers,
                                                 reads_destination};
    }
  };
  constexpr Op kNo = Op::kCount;
  unary(Op::Abs, REAL(std::fabs(a)), INTEGER(a < 0 ? -a : a));
  unary(Op::Acos, REAL(std::acos(a)));
  unary(Op::Acosh, REAL(std::acosh(a)));
  unary(Op::Asin, REAL(std::asin(a)));
  unary(Op::Asinh, REAL(std::asinh(a)));
  unary(Op::Atan, REAL(std::atan(a)));
  unary(Op::Atanh, REAL(std::atanh(a)));
  unary(Op::BitwiseNot, nullptr, INTEGER(~a));
  unary(Op::Ceil, REAL(std::ceil(a)));
  unary(Op::Cos, REAL(std::cos(a)));
  unary(Op::Cosh, REAL(std::cosh(a)));
  unary(Op::Erf, REAL(std::erf(a)));
  unary(Op::Erfc, REAL(std::erfc(a)));
  unary(Op::Exp, REAL(std::exp(a)));
  unary(Op::FasterGelu, REAL(a * Logistic(1.702 * a)));
  unary(Op::Floor, REAL(std::floor(a)));
  unary(Op::Frac, REAL(a - std::trunc(a)));
  unary(Op::Gelu, REAL(a * Logistic(1.5957691216057308 * (a + 0.044715 * a * a * a))));
  unary(Op::IsFinite, REAL(std::isfinite(a) ? 1 : 0));
  unary(Op::IsInf, REAL(std::isinf(a) ? 1 : 0));
  unary(Op::IsNan, REAL(std::isnan(a) ? 1 : 0));
  unary(Op::Lgamma, REAL(std::lgamma(a)));
  unary(Op::Ln, REAL(std::log(a)));
  unary(Op::Log, REAL(std::log(a)));
  unary(Op::Log10, REAL(std::log10(a)));
  unary(Op::Log2, REAL(std::log2(a)));
  unary(Op::LogicalNot, BOTH(a == 0 ? 1 : 0));
  unary(Op::Neg, BOTH(-a));
  unary(Op::Not, nullptr, INTEGER(~a));
  unary(Op::Reciprocal, REAL(1 / a));
  unary(Op::Relu, BOTH(a < 0 ? 0 : a));
  unary(Op::Rint, REAL(std::nearbyint(a)));
  unary(Op::Round, REAL(std::nearbyint(a)));
  unary(Op::Rsqrt, REAL(1 / std::sqrt(a)));
  unary(Op::Sigmoid, REAL(Logistic(a)));
  unary(Op::Sign, BOTH(a > 0 ? 1 : a < 0 ? -1 : 0));
  unary(Op::Silu, REAL(a * Logistic(a)));
  unary(Op::Sin, REAL(std::sin(a)));
  unary(Op::Sinh, REAL(std::sinh(a)));
  unary(Op::Sqrt, REAL(std::sqrt(a)));
  unary(Op::Tan, REAL(std::tan(a)));
  unary(Op::Tanh, REAL(std::tanh(a)));
  unary(Op::Trunc, REAL(std::trunc(a)));
  binary(Op::Add, Op::Adds, BOTH(a + b));
  binary(Op::Sub, Op::Subs, BOTH(a - b));
  binary(Op::Mul, Op::Muls, REAL(a * b), INTEGER(Product(a, b)));
  binary(Op::Div, Op::Divs, REAL(a / b), INTEGER(Quotient(a, b)));
  binary(Op::Max, Op::Maxs, REAL(Greater(a, b)), INTEGER(std::max(a, b)));
  binary(Op::Min, Op::Mins, REAL(Lesser(a, b)), INTEGER(std::min(a, b)));
  binary(Op::And, Op::Ands, nullptr, INTEGER(a & b));
  binary(Op::Or, Op::Ors, nullptr, INTEGER(a | b));
  binary(Op::Prelu, Op::LeakyRelu, REAL(a >= 0 ? a : a * b));
  binary(Op::MulAddDst, Op::Axpy, REAL(a * b + d), INTEGER(Product(a, b) + d), true);
  binary(Op::MulCast, Op::MulsCast, REAL(a * b));
  binary(Op::AbsSub, kNo, REAL(std::fabs(a - b)));
  binary(Op::AddRelu, kNo, BOTH(a + b < 0 ? 0 : a + b));
  binary(Op::BitwiseAnd, kNo, nullptr, INTEGER(a & b));
  binary(Op::BitwiseOr, kNo, nullptr, INTEGER(a | b));
  binary(Op::BitwiseXor, kNo, nullptr, INTEGER(a ^ b));
  binary(Op::ExpSub, kNo, REAL(std::exp(a - b)));
  binary(Op::Fmod, kNo, REAL(std::fmod(a, b)));
  binary(Op::FusedMulAdd, kNo, REAL(a * d + b), INTEGER(Product(a, d) + b), true);
  binary(Op::FusedMulAddRelu, kNo, REAL(Greater(a * d + b, 0)), nullptr, true);
  binary(Op::Hypot, kNo, REAL(std::hypot(a, b)));
  binary(Op::LogicalAnd, kNo, BOTH(a != 0 && b != 0 ? 1 : 0));
  binary(Op::LogicalOr, kNo, BOTH(a != 0 || b != 0 ? 1 : 0));
  binary(Op::LogicalXor, kNo, BOTH((a != 0) != (b != 0) ? 1 : 0));
  binary(Op::MulAddRelu, kNo, REAL(Greater(a * d + b, 0)), nullptr, true);
  binary(Op::Power, kNo, REAL(std::pow(a, b)), INTEGER(IntegerPower(a, b)));
  binary(Op::ShiftLeft, kNo, nullptr, INTEGER(b < 0 || b > 63 ? 0 : Product(a, Integer{1} << b)));
  binary(Op::ShiftRight, kNo, nullptr, INTEGER(a >> (b < 0 || b > 64 ? 64 : b)));
  binary(Op::SubRelu, kNo, BOTH(a < b ? 0 : a - b));
  binary(Op::Xor, kNo, nullptr, INTEGER(a ^ b));
  binary(kNo, Op::ClampMax, REAL(Lesser(a, b)));
  binary(kNo, Op::ClampMin, REAL(Greater(a, b)));
  return table;
}();

#undef BOTH
#undef INTEGER
#undef REAL
#undef OPTILING_FORMULA

// A repeat reads all its lanes before it writes any, which shows where operands overlap.
template <typename Compute>
void Store(const View& dst, const Lanes& lanes, Compute compute) {
  uint64_t results[8 * kRepeatBytes / 4];
  for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
    const int64_t stop = lanes.Stop(repeat);
    Step(1 + stop / 4);
    for (int64_t lane = 0; lane < stop; ++lane) {
      results[lane] = lanes.Has(lane) ? compute(repeat, lane) : 0;
    }
    for (int64_t lane = 0; lane < stop; ++lane) {
      if (lanes.Has(lane)) {
        dst.Set(repeat, lane, results[lane]);
      }
    }
  }
}

int64_t ElementsOf(const Tensor& tensor) {
  return tensor.size_in_bytes * int64_t{8} / tensor.element.bits;
}

// The source at `at`. Where a scalar is expected, a tensor gives its first element.
View ReadScalar(Instruction& call, int at, const Lanes& lanes, Type type) {
  if (!call.Is(at, Arg::kTensor)) {
    return call.Read(at, lanes, {}, type);
  }
  const View one = call.ReadAll(call.TensorAt(at), type, 1, false);
  return {nullptr, type, 0, 0, call.Computes() ? one.At(0) : 0};
}

void Apply(Instruction& call, const Formula& formula) {
  const bool with_scalar = formula.sources == Sources::kTensorAndScalar;
  // ClampMax and ClampMin have their scratch before the scalar.
  const int second =
      call.op == Op::ClampMax || call.op == Op::ClampMin ? call.Next(Arg::kScalar, 2) : 2;
  const int tensor_at = call.Next(Arg::kTensor, 1);
  const Tensor& source =
      call.TensorAt(tensor_at <= 2 && call.Is(tensor_at, Arg::kTensor) ? tensor_at : 0);
  const Type type = source.element;
  const int widest = std::max(type.bits, call.TensorAt(0).element.bits);
  const Lanes lanes =
      call.LanesFrom(formula.sources == Sources::kOne ? 2 : second + 1, widest, ElementsOf(source));
  const int operands = formula.sources == Sources::kTwo && call.Is(2, Arg::kTensor) ? 3 : 2;
  const View a = call.Read(1, lanes, call.StridesOf(1, operands), type);
  View b{nullptr, type};
  if (with_scalar && call.Is(1, Arg::kTensor)) {
    b = ReadScalar(call, second, lanes, type);
  } else if (formula.sources != Sources::kOne) {
    b = call.Read(2, lanes, call.StridesOf(operands - 1, operands), type);
  }
  if (formula.reads_destination) {
    call.Read(0, lanes, call.StridesOf(0, operands), type);
  }
  const View dst = call.Write(lanes, call.StridesOf(0, operands));
  if (!call.Computes(a, dst)) {
    return;
  }
  const bool before = formula.reads_destination;
  if (type.kind == Type::kFloat && formula.on_reals != nullptr) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      const double held = before ? AsReal(dst.Get(repeat, lane), dst.type) : 0;
      return FromReal(formula.on_reals(AsReal(a.Get(repeat, lane), type),
                                       AsReal(b.Get(repeat, lane), b.type), held),
                      dst.type);
    });
  } else if (formula.on_integers != nullptr) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      const Integer held = before ? AsInteger(dst.Get(repeat, lane), dst.type) : 0;
      return static_cast<uint64_t>(formula.on_integers(
          AsInteger(a.Get(repeat, lane), type), AsInteger(b.Get(repeat, lane), b.type), held));
    });
  } else {
    call.SkipForm();
  }
}

void Cast(Instruction& call) {
  const Type from = call.TensorAt(1).element;
  const Type to = call.TensorAt(0).element;
  const auto mode = static_cast<RoundMode>(call.Number(2));
  const Lanes lanes = call.LanesFrom(3, std::max(from.bits, to.bits), 0);
  const View src = call.Read(1, lanes, call.StridesOf(1, 2), from);
  const View dst = call.Write(lanes, call.StridesOf(0, 2));
  if (!call.Computes(src, dst)) {
    return;
  }
  // Before architecture 3510, this one cast is a dequantisation.
  const bool scaled = from == kTypeOf<int32_t> && to == kHalf && request.arch != 3510;
  const double scale = CurrentCore().modes.dequant_scale;
  Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
    const uint64_t bits = src.Get(repeat, lane);
    return scaled ? FromReal(AsReal(bits, from) * scale, to) : Convert(bits, from, to, mode);
  });
}

template <typename T>
bool Holds(T a, T b, AscendC::CMPMODE mode) {
  switch (mode) {
    case AscendC::CMPMODE::LT:
      return a < b;
    case AscendC::CMPMODE::GT:
      return a > b;
    case AscendC::CMPMODE::EQ:
      return a == b;
    case AscendC::CMPMODE::LE:
      return a <= b;
    case AscendC::CMPMODE::GE:
      return a >= b;
    default:
      return a != b;
  }
}

void Compare(Instruction& call) {
  const Type type = call.TensorAt(call.Is(1, Arg::kTensor) ? 1 : 2).element;
  Lanes lanes = call.LanesFrom(4, type.bits, 0);
  if (request.arch != 3510 && lanes.adjacent && lanes.count % lanes.width != 0) {
    Find("misaligned",
         Format("%s gets %d elements, but is defined only for whole multiples of 256 bytes",
                call.name, static_cast<int>(lanes.count)),
         call.site, kNoBuffer, Severity::kWarning);
  }
  const bool two = call.op == Op::Compare && call.Is(2, Arg::kTensor);
  const int operands = two ? 3 : 2;
  const View a = call.Read(1, lanes, call.StridesOf(1, operands), type);
  const View b = two || !call.Is(1, Arg::kTensor)
                     ? call.Read(2, lanes, call.StridesOf(operands - 1, operands), type)
                     : ReadScalar(call, 2, lanes, type);
  View dst = call.WriteAll(call.TensorAt(0), kBit, lanes.Span());
  dst.repeat_bits = lanes.width;
  const auto mode = static_cast<AscendC::CMPMODE>(call.Number(3));
  if (call.Computes(a, b)) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      const uint64_t x = a.Get(repeat, lane);
      const uint64_t y = b.Get(repeat, lane);
      const bool holds = type.kind == Type::kFloat
                             ? Holds(AsReal(x, type), AsReal(y, type), mode)
                             : Holds(AsInteger(x, type), AsInteger(y, type), mode);
      return uint64_t{holds ? 1U : 0U};
    });
  }
}

void Select(Instruction& call) {
  const Type type = call.TensorAt(0).element;
  const Lanes lanes = call.LanesFrom(5, type.bits, 0);
  // In this mode every repeat takes the same first bits.
  const bool one_mask =
      static_cast<AscendC::SELMODE>(call.Number(4)) == AscendC::SELMODE::VSEL_CMPMASK_SPR;
  if (!one_mask && lanes.repeats > 0) {
    UseFixedScratch(call.TensorAt(0), call.name, lanes.adjacent, call.site);
  }
  View bits = call.ReadAll(call.TensorAt(1), kBit,
                           one_mask ? std::min(lanes.Span(), lanes.width) : lanes.Span());
  bits.repeat_bits = one_mask ? 0 : lanes.width;
  const View a = call.Read(2, lanes, call.StridesOf(1, 3), type);
  const View b = call.Read(3, lanes, call.StridesOf(2, 3), type);
  const View dst = call.Write(lanes, call.StridesOf(0, 3));
  if (call.Computes()) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      return (bits.Get(repeat, lane) != 0 ? a : b).Get(repeat, lane);
    });
  }
}

void Duplicate(Instruction& call) {
  const Type type = call.TensorAt(0).element;
  const Lanes lanes = call.LanesFrom(2, type.bits, ElementsOf(call.TensorAt(0)));
  const View first = ReadScalar(call, 1, lanes, type);
  const View dst = call.Write(
      lanes, {static_cast<uint16_t>(call.Number(4, 1)), static_cast<uint8_t>(call.Number(5, 8))});
  if (call.op == Op::Duplicate && call.Computes()) {
    Store(dst, lanes, [&](int64_t, int64_t) { return first.scalar; });
  } else if (call.op == Op::CreateVecIndex && call.Computes(first, dst)) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      const Scalar index{kTypeOf<int64_t>, static_cast<uint64_t>(repeat * lanes.width + lane)};
      return Combination(first.scalar, ConvertScalar(index, type), type, Atomic::kAdd);
    });
  }
}

void Progression(Instruction& call) {
  const Type type = call.TensorAt(0).element;
  const Lanes lanes = call.Counted(call.Number(3), type.bits);
  const View first = call.Read(1, lanes, {}, type);
  const View step = call.Read(2, lanes, {}, type);
  const View dst = call.Write(lanes);
  if (call.Computes(first, dst)) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) {
      const int64_t index = repeat * lanes.width + lane;
      return type.kind == Type::kFloat
                 ? FromReal(AsReal(first.scalar, type) +
                                AsReal(step.scalar, type) * static_cast<double>(index),
                            type)
                 : first.scalar + step.scalar * index;
    });
  }
}

void Copy(Instruction& call) {
  const Lanes lanes = call.LanesFrom(2, call.TensorAt(0).element.bits, 0);
  const View src = call.Read(1, lanes, call.StridesOf(1, 2), {});
  const View dst = call.Write(lanes, call.StridesOf(0, 2));
  if (call.Computes()) {
    Store(dst, lanes, [&](int64_t repeat, int64_t lane) { return src.Get(repeat, lane); });
  }
}

}  // namespace

bool RunElementwise(Instruction& call) {
  if (const Formula& formula = kFormulas[static_cast<size_t>(call.op)];
      formula.sources != Sources::kNone) {
    Apply(call, formula);
  } else if (call.op == Op::Cast && call.Is(1, Arg::kTensor)) {
    Cast(call);
  } else if ((call.op == Op::Compare || call.op == Op::Compares || call.op == Op::CompareScalar) &&
             call.Is(3, Arg::kMode)) {
    Compare(call);
  } else if (call.op == Op::Select && call.Is(4, Arg::kMode)) {
    Select(call);
  } else if (call.op == Op::Duplicate || call.op == Op::CreateVecIndex) {
    Duplicate(call);
  } else if (call.op == Op::ArithProgression || call.op == Op::Arange) {
    Progression(call);
  } else if (call.op == Op::Copy && call.Is(1, Arg::kTensor)) {
    Copy(call);
  } else {
    return false;
  }
  return true;
}

}  // namespace optiling_kernel
