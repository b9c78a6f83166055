// An operator in msopgen's style: one file, and tiling data from macros.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "scale_rows_tiling.h"
#include "tiling/platform/platform_ascendc.h"

#ifndef SCALE_ROWS_KEY
#define SCALE_ROWS_KEY 1
#endif

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  OP_CHECK_IF(shape.GetDimNum() != 2 || shape.GetShapeSize() == 0,
              OP_LOGE(context, "x must be a matrix, but has %zu axes", shape.GetDimNum()),
              return ge::GRAPH_FAILED);
  OP_CHECK_IF(std::max(shape[0], shape[1]) > UINT16_MAX, OP_LOGE(context, "x is too large"),
              return ge::GRAPH_FAILED);
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const uint32_t rows = shape.GetDim(0);
  const uint32_t per_core = (rows + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();
  const uint32_t cores = (rows + per_core - 1) / per_core;
  std::cout << "tiling " << rows << " rows\n";

  ScaleRowsTilingData tiling;
  uint16_t extents[3] = {static_cast<uint16_t>(shape[0]), static_cast<uint16_t>(shape[1]), 0};
  tiling.set_elementBytes(ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType()));
  tiling.rows.set_perCore(per_core);
  tiling.rows.set_lastCore(rows - (cores - 1) * per_core);
  tiling.rows.set_cores(cores);
  tiling.set_extents(extents);
  tiling.set_factor(*context->GetAttrs()->GetFloat(0));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(),
                      context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(cores);
  context->SetTilingKey(SCALE_ROWS_KEY);
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class ScaleRows : public OpDef {
 public:
  explicit ScaleRows(const char* name) : OpDef(name) {
    Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).Follow("x").InitValue(0);
    Attr("factor").AttrType(OPTIONAL).Float(0.5);
    SetInferShape(optiling::InferShape);
    AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};
OP_ADD(ScaleRows);

}  // namespace ops
