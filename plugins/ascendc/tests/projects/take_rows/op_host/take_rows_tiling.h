#ifndef TAKE_ROWS_TILING_H_
#define TAKE_ROWS_TILING_H_

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TakeRowsTilingData)
TILING_DATA_FIELD_DEF(uint64_t, picks);
TILING_DATA_FIELD_DEF(uint32_t, width);
TILING_DATA_FIELD_DEF(uint32_t, hasBias);
TILING_DATA_FIELD_DEF(uint32_t, doubles);
TILING_DATA_FIELD_DEF(uint32_t, negates);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(TakeRows, TakeRowsTilingData)

}  // namespace optiling

#endif  // TAKE_ROWS_TILING_H_
