// The formulas of the rows in isa/rows/routines.def, as loops over arrays.
#ifndef OPTILING_KERNEL_LIBRARY_FORMULAS_H_
#define OPTILING_KERNEL_LIBRARY_FORMULAS_H_

#include "api/instructions.h"
#include "isa/arrays.h"

namespace optiling_kernel {

// The results replace `x`.
template <typename T>
struct FormulaChunk {
  int64_t count;
  bool is_unsigned;
  T x[kChunk];
  T y[kChunk];
  T z[kChunk];
};

struct RoutineFormula {
  void (*on_floats)(FormulaChunk<float>&) = nullptr;
  void (*on_integers)(FormulaChunk<int64_t>&) = nullptr;
};
const RoutineFormula& RoutineFormulaOf(Op op);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_LIBRARY_FORMULAS_H_
