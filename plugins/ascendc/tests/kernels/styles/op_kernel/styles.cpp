// A template key. The kernel writes 8 elements of its type, each with the mode and the flag.
#include "ascendc/host_api/tiling/template_argument.h"
#include "kernel_operator.h"

#define STYLES_LARGE 40

ASCENDC_TPL_ARGS_DECL(Styles,
                      ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_INT32, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_MIX, 1, 5, 6,
                                            STYLES_LARGE),
                      ASCENDC_TPL_BOOL_DECL(negated, 0, 1));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_INT32),  // selection
                         ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 6, STYLES_LARGE),
                         ASCENDC_TPL_BOOL_SEL(negated, 0, 1)));

template <typename T, int mode, bool negated>
__global__ __aicore__ void styles(GM_ADDR source, GM_ADDR result, GM_ADDR workspace,
                                  GM_ADDR tiling) {
#if ORIG_DTYPE_SOURCE == DT_INT32
  static_assert(std::is_same_v<DTYPE_X, int32_t>);
#endif
  AscendC::GlobalTensor<T> from;
  AscendC::GlobalTensor<T> to;
  from.SetGlobalBuffer(reinterpret_cast<T*>(source));
  to.SetGlobalBuffer(reinterpret_cast<T*>(result));
  for (int at = 0; at < 8; ++at) {
    to.SetValue(at, from.GetValue(at) + (negated ? -mode : mode));
  }
}
