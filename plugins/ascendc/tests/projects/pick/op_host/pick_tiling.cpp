#include "../op_kernel/pick_tiling_data.h"
#include "log/log.h"
#include "register/op_impl_registry.h"

namespace optiling {

struct PickCompileInfo {
  uint64_t ub_bytes = 0;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB,
                          context->GetCompiledInfo<PickCompileInfo>()->ub_bytes);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
  auto* data = context->GetTilingData<PickTilingData>();
  const gert::RuntimeAttrs* attrs = context->GetAttrs();
  data->count = *context->GetRequiredInputTensor(2)->GetData<int32_t>();
  if (data->count < 0) {
    OP_LOGE_FOR_INVALID_VALUE(context->GetNodeName(), "count", data->count, "0 or more");
    return ge::GRAPH_FAILED;
  }
  data->tensors = context->GetIrInputInstanceInfo(1)->GetInstanceNum();
  data->ubBytes = context->GetCompileInfo<PickCompileInfo>()->ub_bytes;
  data->hasMask = context->GetOptionalInputShape(0) != nullptr;
  data->axis = *attrs->GetAttrPointer<int32_t>(0);
  data->mode = std::strcmp(attrs->GetStr(2), "first") == 0 ? PickMode::kFirst : PickMode::kOther;
  std::copy_n(attrs->GetListInt(3)->GetData(), 2, data->sizes.begin());
  data->weight = attrs->GetListFloat(4)->GetData()[0];
  const auto* flags = attrs->GetAttrPointer<gert::ContinuousVector>(5);
  data->lastFlag = static_cast<const bool*>(flags->GetData())[flags->GetSize() - 1];
  for (int i = 0; i < PickTilingData::kPads; ++i) {
    const gert::ContinuousVector* row = attrs->GetListListInt(6)->Get(i);
    std::copy_n(static_cast<const int64_t*>(row->GetData()), row->GetSize(), data->pads[i]);
  }
  data->outputBytes =
      ge::GetSizeInBytes(context->GetOutputShape(0)->GetStorageShape().GetShapeSize(),
                         context->GetOutputDesc(0)->GetDataType());
  ASCENDC_TPL_SEL_PARAM(context, context->GetDynamicInputDesc(1, 0)->GetDataType(), 16,
                        data->hasMask);
  context->SetScheduleMode(context->GetDeterministic());
  return context->SetBlockDim(1);
}

IMPL_OP_OPTILING(Pick).Tiling(Tile).TilingParse<PickCompileInfo>(Parse);

}  // namespace optiling
