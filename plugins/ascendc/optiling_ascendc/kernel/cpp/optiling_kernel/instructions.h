// Vector instructions. Each is one function whose arguments have lost their types, so all its
// forms (count, repeat, with scratch) compile at no cost. The runtime tells them apart.
#ifndef OPTILING_KERNEL_INSTRUCTIONS_H_
#define OPTILING_KERNEL_INSTRUCTIONS_H_

#include <concepts>

#include "optiling_kernel/instruction_names.h"
#include "optiling_kernel/instruction_params.h"
#include "optiling_kernel/tensors.h"

namespace optiling_kernel {

#define OPTILING_ENUMERATOR(name) name,
enum class Op : uint8_t { OPTILING_ALL_INSTRUCTIONS(OPTILING_ENUMERATOR) kCount };
#undef OPTILING_ENUMERATOR

template <typename T>
concept Number = std::is_arithmetic_v<T> || requires { T::kType; };
// A GlobalTensor is none, or a copy that we do not know would vanish without a word.
template <typename T>
concept Argument = !std::is_base_of_v<Global, T>;

struct Arg {
  enum Kind : uint8_t { kAbsent, kTensor, kScalar, kMode, kFields, kArray, kOther };
  struct Array {
    const void* data;
    size_t item_bytes;
    bool of_tensors;
  };

  constexpr Arg() : kind(kAbsent), tensor(nullptr) {}
  // A struct of parameters that is written in braces.
  OPTILING_INLINE Arg(int32_t a, int32_t b, int32_t c = 0, int32_t d = 0, int32_t e = 0,
                      int32_t f = 0, int32_t = 0, int32_t = 0)
      : kind(kFields), fields{{a, b, c, d, e, f}} {}

  template <Argument T>
  OPTILING_INLINE Arg(const T& value) {
    if constexpr (std::is_base_of_v<Tensor, T>) {
      kind = kTensor;
      tensor = &value;
    } else if constexpr (Number<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>)) {
      kind = kScalar;
      scalar = ScalarOf(value);
    } else if constexpr (std::is_enum_v<T>) {
      kind = kMode;
      scalar = ScalarOf(value);
    } else if constexpr (requires { value.AsFields(); }) {
      kind = kFields;
      fields = value.AsFields();
    } else if constexpr (std::is_array_v<T> || std::is_pointer_v<T>) {
      kind = kArray;
      array = {value, sizeof(*value),
               std::is_base_of_v<Tensor, std::remove_cvref_t<decltype(*value)>>};
    } else {
      kind = kOther;
    }
  }

  Kind kind;
  union {
    const Tensor* tensor;
    Scalar scalar;
    Fields fields;
    Array array;
  };
};

inline constexpr Arg kAbsent;
inline constexpr int kMaxArgs = 10;

// The explicit template arguments that are numbers or reduction patterns, in order.
struct Options {
  int count = 0;
  int64_t values[6] = {};
};

template <typename T>
struct Tag {};

template <typename... Ts>
constexpr Options OptionsOf(Ts... given) {
  Options options;
  [[maybe_unused]] const auto add = [&]<typename T>(T value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      options.values[options.count++] = static_cast<int64_t>(value);
    } else if constexpr (std::is_same_v<T, Tag<AscendC::Pattern::Reduce::AR>>) {
      options.values[options.count++] = 1;
    } else if constexpr (std::is_same_v<T, Tag<AscendC::Pattern::Reduce::RA>>) {
      options.values[options.count++] = 0;
    }
  };
  (add(given), ...);
  return options;
}

void Execute(Op op, const Options& options, const Arg* const (&args)[kMaxArgs], Site site);
uint64_t GatherByMask(const Tensor& dst, const Tensor& src, const Arg& pattern, bool counted,
                      uint32_t count, const Fields& strides, Site site);
void SetMaskBits(uint64_t high, uint64_t low);
void SetMaskLength(int32_t length);
void SetMaskCounts(bool counts);
void SetDequantScale(float scale);
// What the last ReduceSum, ReduceMax or ReduceMin left in its register, as bits.
uint64_t ReductionRegister(Site site);

template <size_t kCount>
const Arg* At(const Arg (&args)[kCount], size_t at) {
  return at < kCount ? args + at : nullptr;
}

template <typename T>
T ReductionResult(Site site) {
  const uint64_t bits = ReductionRegister(site);
  T value;
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace optiling_kernel

namespace AscendC {

// The first parameter is a tensor, so a kernel's own function of the same name is not hidden.
#define OPTILING_DEFINE_FORM(name, parameters, arguments)                                          \
  template <OPTILING_LIST parameters>                                                              \
  void name(const optiling_kernel::Tensor& dst, OPTILING_ARG(a), OPTILING_ARG(b), OPTILING_ARG(c), \
            OPTILING_ARG(d), OPTILING_ARG(e), OPTILING_ARG(f), OPTILING_ARG(g), OPTILING_ARG(h),   \
            OPTILING_ARG(i)) {                                                                     \
    using optiling_kernel::Tag;                                                                    \
    static constexpr auto kOptions = optiling_kernel::OptionsOf arguments;                         \
    const optiling_kernel::Arg first = dst;                                                        \
    Execute(optiling_kernel::Op::name, kOptions, {&first, &a, &b, &c, &d, &e, &f, &g, &h, &i},     \
            OPTILING_SITE);                                                                        \
  }
#define OPTILING_ARG(name) const optiling_kernel::Arg& name = optiling_kernel::kAbsent
#define OPTILING_DEFINE(name) OPTILING_FOR_TEMPLATE_ARGUMENTS(OPTILING_DEFINE_FORM, name)
OPTILING_UNARY(OPTILING_DEFINE)
OPTILING_BINARY(OPTILING_DEFINE)
OPTILING_WITH_SCALAR(OPTILING_DEFINE)
OPTILING_OTHERS(OPTILING_DEFINE)
#if __NPU_ARCH__ == 3510
OPTILING_NEWER(OPTILING_DEFINE)
#endif

#define OPTILING_EXECUTE(name, ...)                   \
  static constexpr optiling_kernel::Options kOptions; \
  const optiling_kernel::Arg args[] = {__VA_ARGS__};  \
  Execute(optiling_kernel::Op::name, kOptions,        \
          {args, args + 1, args + 2, At(args, 3), At(args, 4), At(args, 5)}, OPTILING_SITE)
#define OPTILING_DEFINE_ROUTINE(name)                                               \
  template <typename T, bool kReusesSource>                                         \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) { \
    OPTILING_EXECUTE(name, dst, src, count);                                        \
  }
#define OPTILING_DEFINE_UNARY(name)                                                       \
  template <typename T>                                                                   \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) { \
    OPTILING_EXECUTE(name, dst, src, count);                                              \
  }
#define OPTILING_DEFINE_BINARY(name)                                                     \
  template <typename T>                                                                  \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, \
            const int32_t& count) {                                                      \
    OPTILING_EXECUTE(name, dst, a, b, count);                                            \
  }                                                                                      \
  template <typename T>                                                                  \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, \
            std::same_as<uint64_t> auto mask, std::same_as<uint8_t> auto repeats,        \
            const BinaryRepeatParams& strides) {                                         \
    OPTILING_EXECUTE(name, dst, a, b, mask, repeats, strides);                           \
  }
#define OPTILING_DEFINE_WITH_SCALAR(name)                                          \
  template <typename T, bool = true>                                               \
  void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, \
            const int32_t& count) {                                                \
    OPTILING_EXECUTE(name, dst, src, scalar, count);                               \
  }
OPTILING_ROUTINES(OPTILING_DEFINE_ROUTINE)
OPTILING_UNARY(OPTILING_DEFINE_UNARY)
OPTILING_BINARY(OPTILING_DEFINE_BINARY)
OPTILING_WITH_SCALAR(OPTILING_DEFINE_WITH_SCALAR)

// The forms whose first argument is no tensor, or that give something back.
template <typename T = void, typename Dst, typename Src>
void TransDataTo5HD(Dst* dst, Src* src, const TransDataTo5HDParams& params) {
  static constexpr optiling_kernel::Options kOptions{
      1, {optiling_kernel::kTypeOf<std::conditional_t<std::is_void_v<T>, half, T>>.bits}};
  const optiling_kernel::Arg args[] = {dst, src, params};
  Execute(optiling_kernel::Op::TransDataTo5HD, kOptions, {args, args + 1, args + 2}, OPTILING_SITE);
}

template <typename... Ts>
void GatherMask(const optiling_kernel::Tensor& dst, const optiling_kernel::Tensor& src,
                const optiling_kernel::Arg& pattern, bool counted, uint32_t count,
                const GatherMaskParams& params, uint64_t& kept) {
  kept = GatherByMask(dst, src, pattern, counted, count, params.AsFields(), OPTILING_SITE);
}

// On these architectures sorting needs no other layout, so the destination becomes the source.
template <typename T>
void Concat(LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  dst = src;
}

template <typename T>
T GetAccVal() {
  return optiling_kernel::ReductionResult<T>(OPTILING_SITE);
}
template <typename T>
T GetReduceRepeatSumSpr() {
  return optiling_kernel::ReductionResult<T>(OPTILING_SITE);
}

inline void SetDeqScale(float scale) { optiling_kernel::SetDequantScale(scale); }
inline void SetMaskCount() { optiling_kernel::SetMaskCounts(true); }
inline void SetMaskNorm() { optiling_kernel::SetMaskCounts(false); }
inline void ResetMask() { optiling_kernel::SetMaskBits(~uint64_t{0}, ~uint64_t{0}); }
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  optiling_kernel::SetMaskBits(high, low);
}
template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  if (kMode == MaskMode::COUNTER) {
    optiling_kernel::SetMaskBits(0, static_cast<uint32_t>(length));
  } else {
    optiling_kernel::SetMaskLength(length);
  }
}

struct AscendCUtils {
  template <typename T>
  static void SetMask(int32_t length) {
    SetVectorMask<T>(length);
  }
  template <typename T>
  static void SetMask(uint64_t high, uint64_t low) {
    SetVectorMask<T>(high, low);
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t) {}
  static constexpr int32_t GetC0Size() { return 32; }
  static constexpr int32_t GetC0Count(int32_t element_bytes) { return 32 / element_bytes; }
};

}  // namespace AscendC

inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
  optiling_kernel::SetMaskBits(high, low);
}

#endif  // OPTILING_KERNEL_INSTRUCTIONS_H_
