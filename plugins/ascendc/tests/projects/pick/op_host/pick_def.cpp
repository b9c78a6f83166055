// An operator in the style of CANN's repositories, with every kind of operand and attribute.
#include "register/op_def_registry.h"

namespace ops {

class Pick : public OpDef {
 public:
  explicit Pick(const char* name) : OpDef(name) {
    Input("mask").ParamType(OPTIONAL).DataType({ge::DT_BOOL, ge::DT_BOOL});
    Input("xs").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16, ge::DT_FLOAT16});
    Input("count").DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
    Output("ys").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Attr("axis").AttrType(OPTIONAL).Int(-1);
    Attr("widen").AttrType(OPTIONAL).Bool(false);
    Attr("mode").AttrType(OPTIONAL).String("first");
    Attr("sizes").AttrType(OPTIONAL).ListInt({2, 3});
    Attr("weights").AttrType(OPTIONAL).ListFloat({0.25});
    Attr("flags").AttrType(OPTIONAL).ListBool({false, true});
    Attr("pads").AttrType(OPTIONAL).ListListInt({{1}, {4, 5}});
    AICore().AddConfig("ascend910b");

    OpAICoreConfig config;
    config.Input("xs").DataType({ge::DT_BF16, ge::DT_BF16});
    config.DynamicRankSupportFlag(true).ExtendCfgInfo("opFile.value", "pick_apt");
    AICore().AddConfig("ascend950", config);
  }
};
OP_ADD(Pick);

}  // namespace ops
