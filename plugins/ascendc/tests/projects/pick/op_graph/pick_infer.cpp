#include "register/op_impl_registry.h"
#include "util/const_util.h"

namespace ops {

static ge::graphStatus InferShapes(gert::InferShapeContext* context) {
  int64_t count = 0;
  Ops::Base::GetConstInt(context, static_cast<int64_t>(context->GetComputeNodeInputNum()) - 1,
                         count);
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    context->GetOutputShape(i)->AppendDim(count);
  }
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferTypes(gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(
      0, *context->GetAttrs()->GetBool(1) ? ge::DT_FLOAT : ge::DT_FLOAT16);
}

IMPL_OP_INFERSHAPE(Pick).InferShape(InferShapes).InferDataType(InferTypes);

}  // namespace ops
