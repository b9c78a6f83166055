// How architecture 3510 computes a quotient, a root, an exponential or a logarithm. The choice
// changes the last bits, and whether subnormal numbers become 0. We compute exactly for all.
#ifndef OPTILING_KERNEL_API_ALGORITHMS_H_
#define OPTILING_KERNEL_API_ALGORITHMS_H_

#if __NPU_ARCH__ == 3510
namespace AscendC {

#define OPTILING_ALGORITHMS(name, constant, ...) \
  enum class name##Algo{INTRINSIC, __VA_ARGS__}; \
  struct name##Config {                          \
    name##Algo algo = name##Algo::INTRINSIC;     \
  };                                             \
  inline constexpr name##Config constant;

OPTILING_ALGORITHMS(Div, DEFAULT_DIV_CONFIG, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE,
                    PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Exp, DEFAULT_EXP_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Ln, DEFAULT_LN_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Log, DEFAULT_LOG_CONFIG, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, PRECISION_1ULP_FTZ_TRUE,
                    PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Rsqrt, DEFAULT_RSQRT_CONFIG, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE,
                    PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
OPTILING_ALGORITHMS(Sqrt, DEFAULT_SQRT_CONFIG, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE,
                    PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
#undef OPTILING_ALGORITHMS

}  // namespace AscendC

namespace optiling_kernel {

template <typename Config>
inline constexpr Config kUsualAlgorithm{};

}  // namespace optiling_kernel
#endif

#endif  // OPTILING_KERNEL_API_ALGORITHMS_H_
