// The arguments of an instruction that works lane by lane, as the runtime gets them.
#ifndef OPTILING_KERNEL_API_LANE_CALL_H_
#define OPTILING_KERNEL_API_LANE_CALL_H_

#include "instructions.h"
#include "masks.h"
#include "tensors.h"
#include "vector_params.h"

namespace AscendC {

#if __NPU_ARCH__ == 3510
struct BinaryDefaultType {};
// Of two source tensors, the one whose first element is the scalar.
struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
#endif

}  // namespace AscendC

namespace optiling_kernel {

struct LaneSource {
  enum Kind : uint8_t { kNone, kVector, kFirstElement, kScalar };

  OPTILING_INLINE LaneSource() : kind(kNone), tensor(nullptr) {}
  OPTILING_INLINE LaneSource(const Tensor& source, Kind kind = kVector)
      : kind(kind), tensor(&source) {}
  OPTILING_INLINE LaneSource(Scalar value) : kind(kScalar), scalar(value) {}

  Kind kind;
  union {
    const Tensor* tensor;
    Scalar scalar;
  };
};

// Of one operand: as their fields hold them, and as the kernel gave them.
struct GivenStrides {
  Strides held;
  Strides given;
};

struct LaneStrides {
  LaneStrides();
  LaneStrides(uint16_t dst_block, ByteField dst_repeat);
  LaneStrides(const AscendC::UnaryRepeatParams& params);
  LaneStrides(const AscendC::BinaryRepeatParams& params);

  GivenStrides dst;
  GivenStrides src0;
  GivenStrides src1;
};

struct LaneCall {
  const Tensor& dst;
  LaneSource src0{};
  LaneSource src1{};
  LaneChoice lanes;
  LaneStrides strides{};
};

// The types of a repeat form's `mask` and `repeatTime` are deduced. So one overload serves both
// kinds of mask, a count that does not fit 8 bits is seen, and the overload still converts to a
// pointer with CANN's signature.
template <typename T>
concept MaskOrBits =
    std::is_convertible_v<T, uint64_t> || std::is_convertible_v<T, const uint64_t*>;
template <typename T>
concept ByteArgument = std::is_convertible_v<T, uint8_t>;

template <typename T, typename U>
concept SameType = std::is_same_v<T, U>;

#if __NPU_ARCH__ == 3510
// On this architecture a scalar may be either source, of any type, or a tensor's first element.
template <typename S>
concept LocalVector = std::is_base_of_v<Tensor, S>;
template <typename S, typename T>
concept SourceOf =
    std::is_same_v<S, AscendC::LocalTensor<T>> || (!LocalVector<S> && std::is_convertible_v<S, T>);
template <typename S0, typename S1, typename T>
concept SourcesOf = SourceOf<S0, T> && SourceOf<S1, T> && (LocalVector<S0> || LocalVector<S1>);
// The element type of the first source that is a tensor.
template <typename S0, typename S1>
using ElementOfEither = typename std::conditional_t<LocalVector<S0>, S0, S1>::PrimType;

template <typename T, typename S, typename Other>
OPTILING_INLINE LaneSource AnySource(const S& source, const Other&, bool is_the_scalar) {
  if constexpr (LocalVector<S>) {
    return {source,
            LocalVector<Other> && is_the_scalar ? LaneSource::kFirstElement : LaneSource::kVector};
  } else {
    return ScalarOf(static_cast<T>(source));
  }
}
#endif

}  // namespace optiling_kernel

// The parameters that end a repeat form's template, and the designators for its arguments.
#define OPTILING_REPEAT_TYPES \
  optiling_kernel::MaskOrBits Mask, optiling_kernel::ByteArgument Repeats
#define OPTILING_BY_COUNT(...) .lanes = optiling_kernel::ByCount(count __VA_OPT__(, ) __VA_ARGS__)
#define OPTILING_BY_MASK \
  .lanes = optiling_kernel::ByMask(mask, repeatTime, isSetMask), .strides = repeatParams
// The designators for `src0` and `src1` with elements of `T`, of which `index` is the scalar.
#define OPTILING_ANY_SOURCES(T, index)                             \
  .src0 = optiling_kernel::AnySource<T>(src0, src1, (index) == 0), \
  .src1 = optiling_kernel::AnySource<T>(src1, src0, (index) == 1)

#endif  // OPTILING_KERNEL_API_LANE_CALL_H_
