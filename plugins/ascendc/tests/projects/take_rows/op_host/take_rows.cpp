// y[i] = table[index[i]], with a bias, and perhaps doubled or negated.
#include <cstring>

#include "register/op_def_registry.h"
#include "take_rows_tiling.h"

namespace optiling {

constexpr int64_t kMaxWidth = 4096;
constexpr int64_t kCores = 4;

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::Shape& table = context->GetInputShape(0)->GetStorageShape();
  const gert::Shape& index = context->GetInputShape(1)->GetStorageShape();
  if (table.GetDimNum() != 2 || index.GetDimNum() != 1 || table.GetShapeSize() == 0 ||
      table.GetDim(1) > kMaxWidth) {
    return ge::GRAPH_FAILED;
  }
  TakeRowsTilingData tiling;
  tiling.set_picks(index.GetDim(0));
  tiling.set_width(table.GetDim(1));
  tiling.set_hasBias(context->GetOptionalInputShape(2) != nullptr);
  tiling.set_doubles(std::strcmp(context->GetAttrs()->GetStr(0), "twice") == 0);
  tiling.set_negates(*context->GetAttrs()->GetInt(1) == -1);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(),
                      context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(kCores);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const gert::Shape& table = *context->GetInputShape(0);
  if (table.GetDimNum() != 2) return ge::GRAPH_FAILED;
  *context->GetOutputShape(0) = {context->GetInputShape(1)->GetShapeSize(), table.GetDim(1)};
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class TakeRows : public OpDef {
 public:
  explicit TakeRows(const char* name) : OpDef(name) {
    Input("table").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Input("index").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("mode").AttrType(OPTIONAL).String("once");
    Attr("sign").AttrType(OPTIONAL).Int(1);
    SetInferShape(optiling::InferShape);
    AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};
OP_ADD(TakeRows);

}  // namespace ops
