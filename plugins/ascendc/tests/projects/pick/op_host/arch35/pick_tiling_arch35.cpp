// On Ascend950, two tiling templates: one for a single tensor, and one for any number.
#include "op_host/tiling_templates_registry.h"
#include "register/op_impl_registry.h"

namespace optiling {

using Ops::NN::Optiling::TilingBaseClass;
using Ops::NN::Optiling::TilingRegistry;

struct Tensors {
  uint64_t count;
};

template <size_t most>
class UpTo : public TilingBaseClass {
 public:
  using TilingBaseClass::TilingBaseClass;

 protected:
  ge::graphStatus GetShapeAttrsInfo() override {
    tensors_.count = context_->GetComputeNodeOutputNum();
    return ge::GRAPH_SUCCESS;
  }
  ge::graphStatus GetPlatformInfo() override { return ge::GRAPH_SUCCESS; }
  bool IsCapable() override { return tensors_.count <= most; }
  ge::graphStatus DoOpTiling() override {
    return context_->SetBlockDim(Ops::Base::GetAivCoreNum(context_));
  }
  ge::graphStatus DoLibApiTiling() override { return ge::GRAPH_SUCCESS; }
  ge::graphStatus GetWorkspaceSize() override { return ge::GRAPH_SUCCESS; }
  ge::graphStatus PostTiling() override { return context_->GetRawTilingData()->Append(tensors_); }
  uint64_t GetTilingKey() const override { return most; }

 private:
  Tensors tensors_{};
};

REGISTER_OPS_TILING_TEMPLATE(Pick, UpTo<3>, 20);
REGISTER_OPS_TILING_TEMPLATE(Pick, UpTo<1>, 10);

static ge::graphStatus TileByTemplates(gert::TilingContext* context) {
  return TilingRegistry::GetInstance().DoTilingImpl(context);
}

IMPL_OP_OPTILING(Pick).Tiling(TileByTemplates);

}  // namespace optiling
