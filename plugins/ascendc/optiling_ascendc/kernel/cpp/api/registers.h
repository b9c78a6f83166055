// Register code of architecture 3510. It touches only the UB, so it is compiled and skipped: the
// copies around it are still judged, and the report says what was left out.
#ifndef OPTILING_KERNEL_API_REGISTERS_H_
#define OPTILING_KERNEL_API_REGISTERS_H_

#include "lanewise.h"
#include "reductions.h"
#include "tensors.h"

namespace optiling_kernel {

// What the scalar pipe gets from code that was skipped.
int64_t UncomputedInteger();

inline bool SkipRegisterCode() {
  Skip("register code", OPTILING_SITE);
  return false;
}

// Any argument but a tensor, so that these names do not take the calls of their namesakes.
struct RegisterArg {
  constexpr RegisterArg() = default;
  template <typename T>
    requires(!requires { typename T::PrimType; })
  RegisterArg(const T&) {}
};

}  // namespace optiling_kernel

#define __VEC_SCOPE__ if (optiling_kernel::SkipRegisterCode())

namespace AscendC {

enum class SpecialPurposeReg : uint8_t { AR };

namespace Reg {

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

template <typename T, const RegTrait& kTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  static constexpr RegTrait trait = kTrait;
  static constexpr int REG_NUM = kTrait.REG_NUM;
  T reg[2];
};
struct MaskReg {};
struct AddrReg {};
struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

enum class RegLayout : int8_t { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode : int8_t { UNKNOWN = -1, MERGING, ZEROING };
enum class MaskPattern : uint8_t {
  ALL,
  VL1,
  VL2,
  VL3,
  VL4,
  VL8,
  VL16,
  VL32,
  VL64,
  VL128,
  M3,
  M4,
  H,
  Q,
  ALLF
};
enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };
enum class MemType : uint8_t {
  VEC_STORE,
  VEC_LOAD,
  SCALAR_STORE,
  SCALAR_LOAD,
  VEC_ALL,
  SCALAR_ALL
};
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
using AscendC::ReduceType;
enum class PairReduce : uint8_t { SUM };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode : uint8_t { NO_STORE_REG, STORE_REG };
enum class MaskDist : uint8_t { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class LoadDist : uint8_t {
  DIST_NORM,
  DIST_BRC_B8,
  DIST_BRC_B16,
  DIST_BRC_B32,
  DIST_US_B8,
  DIST_US_B16,
  DIST_DS_B8,
  DIST_DS_B16,
  DIST_BDINTLV,
  DIST_DINTLV_B8,
  DIST_DINTLV_B16,
  DIST_DINTLV_B32,
  DIST_UNPACK_B8,
  DIST_UNPACK_B16,
  DIST_UNPACK_B32,
  DIST_UNPACK4_B8,
  DIST_BLK,
  DIST_E2B_B16,
  DIST_E2B_B32
};
enum class StoreDist : uint8_t {
  DIST_NORM,
  DIST_NORM_B8,
  DIST_NORM_B16,
  DIST_NORM_B32,
  DIST_FIRST_ELEMENT_B8,
  DIST_FIRST_ELEMENT_B16,
  DIST_FIRST_ELEMENT_B32,
  DIST_PACK_B16,
  DIST_PACK_B32,
  DIST_PACK_B64,
  DIST_PACK4_B32,
  DIST_INTLV_B8,
  DIST_INTLV_B16,
  DIST_INTLV_B32
};

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

template <typename Algo>
struct SpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  Algo algo{};
};
using DivSpecificMode = SpecificMode<DivAlgo>;
using SqrtSpecificMode = SpecificMode<SqrtAlgo>;
struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo{};
};
struct DefaultType {};

template <typename T, MaskPattern = MaskPattern::ALL, const RegTrait& = RegTraitNumOne>
MaskReg CreateMask() {
  return {};
}
template <typename T, typename... Steps>
AddrReg CreateAddrReg(Steps...) {
  return {};
}
template <typename T>
MaskReg MoveMask() {
  return {};
}
// It counts down, since a loop that is called directly may end by it.
template <typename T, const RegTrait& kTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& rest) {
  const uint32_t lanes = kTrait.REG_NUM * 256 / sizeof(T);
  rest = rest > lanes ? rest - lanes : 0;
  return {};
}
template <MemType, MemType>
void LocalMemBar() {}
template <SpecialPurposeReg>
void ClearSpr() {}

// clang-format off
#define OPTILING_REGISTER_INSTRUCTIONS(X) \
    X(Abs) X(AbsSub) X(Add) X(AddC) X(AddCarryOut) X(AddCarryOuts) X(Adds) X(And) X(Arange) X(Axpy) \
    X(Cast) X(Compare) X(CompareScalar) X(Compares) X(Copy) X(DataCopy) X(DataCopyGather) \
    X(DataCopyGatherB) X(DataCopyScatter) X(DataCopyUnAlign) X(DataCopyUnAlignPost) \
    X(DataCopyUnAlignPre) X(DeInterleave) X(Div) X(Duplicate) X(Exp) X(ExpSub) X(FusedAbsSub) \
    X(FusedExpSub) X(FusedMulDstAdd) X(FusedMulsCast) X(Gather) X(GatherB) X(GatherMask) \
    X(Interleave) X(LeakyRelu) X(Ln) X(Load) X(LoadAlign) X(LoadUnAlign) X(LoadUnAlignPre) X(Log) \
    X(Log10) X(Log2) X(MaskAnd) X(MaskDeInterleave) X(MaskGenWithRegTensor) X(MaskInterleave) \
    X(MaskMov) X(MaskNot) X(MaskOr) X(MaskPack) X(MaskSel) X(MaskUnPack) X(MaskXor) X(Max) X(Maxs) \
    X(Min) X(Mins) X(Move) X(Mul) X(MulAddDst) X(MulDstAdd) X(Mula) X(Mull) X(Muls) X(MulsCast) \
    X(Neg) X(Not) X(Or) X(Pack) X(PairReduceElem) X(PairReduceSum) X(Prelu) X(Reduce) \
    X(ReduceDataBlock) X(ReduceMax) X(ReduceMaxWithDataBlock) X(ReduceMin) \
    X(ReduceMinWithDataBlock) X(ReduceSum) X(ReduceSumWithDataBlock) X(Relu) X(Scatter) X(Select) \
    X(ShiftLeft) X(ShiftLefts) X(ShiftRight) X(ShiftRights) X(Sqrt) X(Squeeze) X(Store) \
    X(StoreAlign) X(StoreUnAlign) X(StoreUnAlignPost) X(Sub) X(SubC) X(SubCarryOut) X(Truncate) \
    X(UnPack) X(Unsqueeze) X(Xor)
// clang-format on

// One definition for each way in which explicit template arguments mix types and values.
#define OPTILING_DEFINE_SKIPPED_FORM(name, ...)                                     \
  template <__VA_ARGS__>                                                            \
  void name(optiling_kernel::RegisterArg, optiling_kernel::RegisterArg,             \
            optiling_kernel::RegisterArg = {}, optiling_kernel::RegisterArg = {},   \
            optiling_kernel::RegisterArg = {}, optiling_kernel::RegisterArg = {}) { \
    optiling_kernel::Skip("register code", OPTILING_SITE);                          \
  }
#define OPTILING_DEFINE_SKIPPED(name)                                             \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename...)                                 \
  OPTILING_DEFINE_SKIPPED_FORM(name, auto, auto...)                               \
  OPTILING_DEFINE_SKIPPED_FORM(name, auto, typename, typename...)                 \
  OPTILING_DEFINE_SKIPPED_FORM(name, auto, auto, typename, typename...)           \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename, auto, auto...)                     \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename, auto, typename, typename...)       \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename, auto, auto, typename, typename...) \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename, typename, auto, auto...)           \
  OPTILING_DEFINE_SKIPPED_FORM(name, typename, typename, typename, auto, auto...)
OPTILING_REGISTER_INSTRUCTIONS(OPTILING_DEFINE_SKIPPED)

template <SpecialPurposeReg>
int64_t GetSpr() {
  return optiling_kernel::UncomputedInteger();
}

}  // namespace Reg

namespace MicroAPI = Reg;
using Reg::GetSpr;

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_REGISTERS_H_
