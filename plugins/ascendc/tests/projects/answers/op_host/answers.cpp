// Each field holds an answer of the host interface.
#include <cmath>
#include <cstdio>

#include "op_host/util/math_util.h"
#include "op_host/util/platform_util.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(AnswersTilingData)
TILING_DATA_FIELD_DEF(int64_t, is_350);
TILING_DATA_FIELD_DEF(int64_t, infinities);
TILING_DATA_FIELD_DEF(int64_t, one_factor);
TILING_DATA_FIELD_DEF(int64_t, one_tail);
TILING_DATA_FIELD_DEF(int64_t, many_factor);
TILING_DATA_FIELD_DEF_ARR(int64_t, 4, broadcast);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
TILING_DATA_FIELD_DEF_STRUCT(RmsNormTiling, norm);
TILING_DATA_FIELD_DEF(int64_t, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Answers, AnswersTilingData)

static void AskHelpers(AnswersTilingData& data) {
  using namespace Ops::Base;
  data.set_infinities(IsFloatEqual(INFINITY, INFINITY) + 2 * IsFloatEqual(INFINITY, 1.0F) +
                      4 * IsFloatEqual(INFINITY, -INFINITY));
  SplitResult split;
  SplitIntoEqualByFactor(100, 256, split);
  data.set_one_factor(split.splitFactor);
  data.set_one_tail(split.splitTailFactor);
  SplitIntoEqualByFactor(100, 30, split);
  data.set_many_factor(split.splitFactor);

  const gert::Shape left{-1, -1, 7}, right{5, 1, -1}, any_rank{-2};
  gert::Shape joint, unknown;
  BroadcastShape(&left, &right, &joint);
  BroadcastShape(&left, &any_rank, &unknown);
  ge::Shape changed({joint[0], 0});
  changed.SetDim(1, joint[1]);
  const int64_t extents[] = {changed.GetDim(0), changed.GetDim(1), joint[2], unknown[0]};
  data.set_broadcast(extents);
}

constexpr gert::TilingParseContext* kNoContext = nullptr;
static_assert(Ops::Base::GetSimtMaxThreadNum<gert::TilingParseContext>(kNoContext) ==
              Ops::Base::GetSimtMaxThreadNum(kNoContext));

static ge::graphStatus Tile(gert::TilingContext* context) {
  const size_t rank = context->GetInputShape(0)->GetStorageShape().GetDimNum();
  if (rank < 2) {
    for (int step = 0; step < 100000; ++step) std::printf("step %d\n", step);
    std::printf("rank %zu is low\n", rank);
    return ge::GRAPH_PARAM_OUT_OF_RANGE;
  }
  AnswersTilingData data;
  if (context->GetInputDesc(0)->GetDataType() == ge::DT_INT64) {
    AscendC::SoftMaxFlashV3TilingFunc(ge::Shape({8, 8}), 2, 4, 1024, data.softmax, false);
  }
  if (context->GetInputDesc(0)->GetDataType() == ge::DT_FLOAT) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    AscendC::SoftMaxTilingFunc(ge::Shape({shape[0], shape[1]}), 4, 8192, data.softmax);
    AscendC::tiling::LogSoftMaxTiling unused;  // it divides by zero if no row fits
    AscendC::LogSoftMaxTilingFunc(ge::Shape({shape[0], shape[1]}), 4, 8192, unused);
  }
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  data.set_is_350(chip.GetSocVersion() == platform_ascendc::SocVersion::ASCEND350);
  AskHelpers(data);
  [](AnswersTilingData copy) {
    AnswersTilingData assigned;
    assigned = copy;
    assigned.set_last(77);
  }(data);
  gert::TilingData* raw = context->GetRawTilingData();
  data.SaveToBuffer(raw->GetData(), raw->GetCapacity());
  raw->SetDataSize(data.GetDataSize());
  return context->SetBlockDim(1);
}

}  // namespace optiling

namespace ops {
class Answers : public OpDef {
 public:
  explicit Answers(const char* name) : OpDef(name) {
    Input("x")
        .DataType({ge::DT_FLOAT16, ge::DT_INT64, ge::DT_FLOAT})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    Output("y").Follow("x");
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    AICore().AddConfig("ascend350");
  }
};
OP_ADD(Answers);
static const optiling::OpCheckFuncHelper kCheck(FUNC_CHECK_SUPPORTED, "Answers",
                                                Answers("Answers").AICore().GetCheckSupport());
}  // namespace ops
