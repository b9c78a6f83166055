// The names of the vector instructions, as lists for macros. What each one does is in the runtime's
// tables; one that is not there compiles, and is reported as skipped.
#ifndef OPTILING_KERNEL_INSTRUCTION_NAMES_H_
#define OPTILING_KERNEL_INSTRUCTION_NAMES_H_

// clang-format off
// These three lists also get their true signatures, since kernels pass them as function pointers.
#define OPTILING_UNARY(X) X(Abs) X(Exp) X(Ln) X(Not) X(Reciprocal) X(Relu) X(Rsqrt) X(Sqrt)
#define OPTILING_BINARY(X) X(Add) X(And) X(Div) X(Max) X(Min) X(Mul) X(Or) X(Sub)
#define OPTILING_WITH_SCALAR(X) X(Adds) X(Maxs) X(Mins) X(Muls)
// So do these routines of the library, which are among the others.
#define OPTILING_ROUTINES(X) \
    X(Acos) X(Asin) X(Atan) X(Cos) X(Cosh) X(Erf) X(Erfc) X(Sigmoid) X(Sin) X(Sinh) X(Tan) X(Tanh)

#define OPTILING_OTHERS(X) \
    X(Acos) X(Acosh) X(AddDeqRelu) X(AddRelu) X(AddReluCast) X(Arange) X(ArithProgression) \
    X(AscendAntiQuant) X(AscendDequant) X(AscendQuant) X(Asin) X(Asinh) X(Atan) X(Atanh) X(Axpy) \
    X(BlockReduceMax) X(BlockReduceMin) X(BlockReduceSum) X(Brcb) X(BroadCast) X(Broadcast) \
    X(Cast) X(CastDeq) X(Ceil) X(ClampMax) X(ClampMin) X(Compare) X(CompareScalar) X(Compares) \
    X(Copy) X(Cos) X(Cosh) X(CreateVecIndex) X(CumSum) X(Digamma) X(DropOut) X(Duplicate) X(Erf) \
    X(Erfc) X(Extract) X(FasterGelu) X(FasterGeluV2) X(Floor) X(Fmod) X(Frac) X(FusedMulAdd) \
    X(FusedMulAddRelu) X(Gather) X(Gatherb) X(GeGLU) X(Gelu) X(GetCmpMask) X(LeakyRelu) X(Lgamma) \
    X(Log) X(Log10) X(Log2) X(Mean) X(MrgSort) X(MulAddDst) X(MulAddRelu) X(MulCast) X(Pad) \
    X(PairReduceSum) X(Power) X(ReduceAll) X(ReduceAny) X(ReduceMax) X(ReduceMean) X(ReduceMin) \
    X(ReduceProd) X(ReduceSum) X(ReduceXorSum) X(RepeatReduceSum) X(Round) X(Scatter) X(Select) \
    X(SelectWithBytesMask) X(SetCmpMask) X(ShiftLeft) X(ShiftRight) X(Sigmoid) X(Sign) X(Silu) \
    X(Sin) X(Sinh) X(Sort) X(Sort32) X(SubRelu) X(SubReluCast) X(Sum) X(SwiGLU) X(Swish) X(Tan) \
    X(Tanh) X(TransDataTo5HD) X(Transpose) X(Trunc) X(UnPad) X(WholeReduceMax) X(WholeReduceMin) \
    X(WholeReduceSum) X(Xor)

// Declared on architecture 3510 alone: elsewhere kernels use these names for their own functions.
#define OPTILING_NEWER(X) \
    X(AbsSub) X(Ands) X(BitwiseAnd) X(BitwiseNot) X(BitwiseOr) X(BitwiseXor) X(DeInterleave) \
    X(Divs) X(ExpSub) X(Fma) X(Hypot) X(Interleave) X(IsFinite) X(IsInf) X(IsNan) X(LogicalAnd) \
    X(LogicalNot) X(LogicalOr) X(LogicalXor) X(Mull) X(MulsCast) X(Neg) X(Ors) X(Prelu) X(Rint) \
    X(SinCos) X(Subs) X(Truncate) X(Where)
// clang-format on

#define OPTILING_ALL_INSTRUCTIONS(X) \
  OPTILING_UNARY(X)                  \
  OPTILING_BINARY(X) OPTILING_WITH_SCALAR(X) OPTILING_OTHERS(X) OPTILING_NEWER(X) X(GatherMask)

// One definition for each way in which explicit template arguments mix types and values.
// `define` gets the name, the template's parameters and its arguments, the last two in parentheses.
#define OPTILING_LIST(...) __VA_ARGS__
// clang-format off
#define OPTILING_FOR_TEMPLATE_ARGUMENTS(define, name)                              \
  define(name, (typename... Ts), (Tag<Ts>()...))                                   \
  define(name, (auto V, auto... Vs), (V, Vs...))                                   \
  define(name, (auto V, typename T, typename... Ts), (V))                          \
  define(name, (auto V, auto W, typename T, typename... Ts), (V, W))               \
  define(name, (typename T, auto V, auto... Vs), (V, Vs...))                       \
  define(name, (typename T, auto V, typename U, typename... Us), (V))              \
  define(name, (typename T, auto V, auto W, typename U, typename... Us), (V, W))   \
  define(name, (typename T, typename U, auto V, auto... Vs), (Tag<U>(), V, Vs...)) \
  define(name, (typename T, typename U, typename W, auto V, auto... Vs), (V, Vs...))
// clang-format on

#endif  // OPTILING_KERNEL_INSTRUCTION_NAMES_H_
