#ifndef SCALE_ROWS_TILING_H_
#define SCALE_ROWS_TILING_H_

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(RowSplit)
TILING_DATA_FIELD_DEF(uint32_t, perCore);
TILING_DATA_FIELD_DEF(uint32_t, lastCore);
TILING_DATA_FIELD_DEF(uint16_t, cores);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RowSplitOp, RowSplit)

BEGIN_TILING_DATA_DEF(ScaleRowsTilingData)
TILING_DATA_FIELD_DEF(uint8_t, elementBytes);
TILING_DATA_FIELD_DEF_STRUCT(RowSplit, rows);
TILING_DATA_FIELD_DEF_ARR(uint16_t, 3, extents);
TILING_DATA_FIELD_DEF(float, factor);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(ScaleRows, ScaleRowsTilingData)

}  // namespace optiling

#endif  // SCALE_ROWS_TILING_H_
