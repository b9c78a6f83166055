// The modes and parameter structs of vector instructions. Strides count blocks of 32 bytes, and the
// enumerators keep the device's order, since kernels cast integers to them.
#ifndef OPTILING_KERNEL_API_VECTOR_PARAMS_H_
#define OPTILING_KERNEL_API_VECTOR_PARAMS_H_

#include "tensors.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

namespace Pattern::Reduce {
struct AR;
struct RA;
}  // namespace Pattern::Reduce

struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  UnaryRepeatParams(uint16_t dst_block, uint16_t src_block, uint8_t dst_repeat, uint8_t src_repeat,
                    bool = false)
      : dstBlkStride(dst_block),
        srcBlkStride(src_block),
        dstRepStride(dst_repeat),
        srcRepStride(src_repeat) {}
  uint32_t blockNumber = 8;
  uint16_t dstBlkStride = 1;
  uint16_t srcBlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t srcRepStride = 8;
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
  bool halfBlock = false;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  BinaryRepeatParams(uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,
                     uint8_t src0_repeat, uint8_t src1_repeat)
      : dstBlkStride(dst_block),
        src0BlkStride(src0_block),
        src1BlkStride(src1_block),
        dstRepStride(dst_repeat),
        src0RepStride(src0_repeat),
        src1RepStride(src1_repeat) {}
  uint32_t blockNumber = 8;
  uint8_t dstBlkStride = 1;
  uint8_t src0BlkStride = 1;
  uint8_t src1BlkStride = 1;
  uint8_t dstRepStride = 8;
  uint8_t src0RepStride = 8;
  uint8_t src1RepStride = 8;
  bool repeatStrideMode = false;
  bool strideSizeMode = false;
};

// `inner` is the pitch of the rows, of which the first `n` elements count.
struct SumParams {
  uint32_t outter = 1;
  uint32_t inner = 0;
  uint32_t n = 0;
};
using MeanParams = SumParams;

// These belong to instructions that are skipped, and need only compile.

struct CumSumInfo {
  uint32_t outter = 0;
  uint32_t inner = 0;
};

struct CumSumConfig {
  bool isLastAxis = true;
  bool isReuseSource = false;
  bool outputLastRow = false;
};

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0;
  uint32_t srcLastAxis = 0;
  uint32_t maskLastAxis = 0;
};

#if __NPU_ARCH__ == 3510
struct BroadcastTiling {};

// The choice of an algorithm changes only the precision, and we compute exactly.
#define OPTILING_CONFIG(name)                                          \
  enum class name##Algo : uint8_t{INTRINSIC,                           \
                                  NORMAL,                              \
                                  DIFF_COMPENSATION,                   \
                                  PRECISION_1ULP_FTZ_TRUE,             \
                                  PRECISION_0ULP_FTZ_TRUE,             \
                                  PRECISION_0ULP_FTZ_FALSE,            \
                                  PRECISION_1ULP_FTZ_FALSE,            \
                                  FAST_INVERSE,                        \
                                  POLYNOMIAL_APPROXIMATION,            \
                                  RADIAN_REDUCTION,                    \
                                  TAYLOR_EXPANSION,                    \
                                  PADE_APPROXIMATION,                  \
                                  SUBSECTION_POLYNOMIAL_APPROXIMATION, \
                                  SUBSECTION_COMPENSATION,             \
                                  DOUBLE_FLOAT_TECH,                   \
                                  ITERATION_COMPENSATION};             \
  struct name##Config {                                                \
    name##Algo algo = name##Algo::INTRINSIC;                           \
    uint32_t iterationNum = 0;                                         \
  };
#define OPTILING_CONFIGURED(X) \
  X(Atan)                      \
  X(Cos)                       \
  X(Erf) X(Fmod) X(Log) X(Power) X(Sin) X(Tanh)
OPTILING_CONFIGURED(OPTILING_CONFIG)
#undef OPTILING_CONFIG
#undef OPTILING_CONFIGURED
#endif

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_VECTOR_PARAMS_H_
