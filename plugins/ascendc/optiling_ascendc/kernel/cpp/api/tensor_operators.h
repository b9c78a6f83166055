// `dst = a + b` and `bits = a < b`, on whole tensors.
#ifndef OPTILING_KERNEL_API_TENSOR_OPERATORS_H_
#define OPTILING_KERNEL_API_TENSOR_OPERATORS_H_

#include "arithmetic.h"
#include "comparisons.h"

namespace optiling_kernel {

struct TensorOperation {
  // Arithmetic fills the destination. A comparison takes all of `src0`.
  void AssignTo(const Tensor& dst, Site site) const;

  Op op;
  Tensor src0;
  Tensor src1;
  bool compares = false;
  AscendC::CMPMODE mode{};
};

}  // namespace optiling_kernel

namespace AscendC {

template <typename T>
struct TensorExpression : optiling_kernel::TensorOperation {};

// Bytes of either sign can hold the bits.
struct TensorComparison : optiling_kernel::TensorOperation {
  operator TensorExpression<uint8_t>() const { return {*this}; }
  operator TensorExpression<int8_t>() const { return {*this}; }
};

#define OPTILING_OPERATOR(sign, row)                                                          \
  template <typename T>                                                                       \
  TensorExpression<T> operator sign(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
    return {{.op = optiling_kernel::Op::row, .src0 = src0, .src1 = src1}};                    \
  }
OPTILING_OPERATOR(+, Add_Binary)
OPTILING_OPERATOR(-, Sub_Binary)
OPTILING_OPERATOR(*, Mul_Binary)
OPTILING_OPERATOR(/, Div_TunedBinary)
OPTILING_OPERATOR(&, And_Bitwise)
OPTILING_OPERATOR(|, Or_Bitwise)
#undef OPTILING_OPERATOR

#define OPTILING_OPERATOR(sign, name)                                                      \
  template <typename T>                                                                    \
  TensorComparison operator sign(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
    return {{.op = optiling_kernel::Op::Compare_Bits,                                      \
             .src0 = src0,                                                                 \
             .src1 = src1,                                                                 \
             .compares = true,                                                             \
             .mode = CMPMODE::name}};                                                      \
  }
OPTILING_OPERATOR(<, LT)
OPTILING_OPERATOR(>, GT)
OPTILING_OPERATOR(==, EQ)
OPTILING_OPERATOR(<=, LE)
OPTILING_OPERATOR(>=, GE)
OPTILING_OPERATOR(!=, NE)
#undef OPTILING_OPERATOR

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_TENSOR_OPERATORS_H_
