// An operator that ships its calls. Its key is 100 with a bias, plus 10 for each part, plus `size`.
#include "register/op_def_registry.h"

namespace optiling {

static ge::graphStatus Tile(gert::TilingContext* context) {
  if (context->GetInputShape(0)->GetStorageShape().GetDimNum() != 2) return ge::GRAPH_FAILED;
  const int64_t size = context->GetRequiredInputTensor(3)->GetData<int32_t>()[0];
  uint64_t key = size + (context->GetOptionalInputShape(1) != nullptr ? 100 : 0);
  for (size_t part = 0; context->GetDynamicInputShape(2, part) != nullptr; ++part) key += 10;
  context->SetTilingKey(key);
  context->SetBlockDim(1);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Window : public OpDef {
 public:
  explicit Window(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_BF16});
    Input("bias").ParamType(OPTIONAL).DataTypeList({ge::DT_FLOAT});
    Input("parts").ParamType(DYNAMIC).DataTypeList({ge::DT_INT64});
    Input("size").DataTypeList({ge::DT_INT32}).ValueDepend(REQUIRED);
    Output("y").Follow("x");
    Attr("mode").AttrType(OPTIONAL).String("sum");
    Attr("pads").AttrType(OPTIONAL).ListInt({0, 0});
    SetInferShape(optiling::InferShape);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b").AddConfig("ascend950");
  }
};
OP_ADD(Window);

}  // namespace ops
