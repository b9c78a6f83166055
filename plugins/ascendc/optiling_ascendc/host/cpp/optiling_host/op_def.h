// An operator's definition. The calls are only recorded here; Python makes a prototype of them.
// The runtime has the constructors and destructors, whose containers would slow each build.
#ifndef OPTILING_HOST_OP_DEF_H_
#define OPTILING_HOST_OP_DEF_H_

#include <cstdint>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "registration.h"
#include "types.h"

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class InitValueType { INIT_VALUE_UINT64_T };
enum class ScalarType {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  ScalarVar() = default;
  template <typename Value>
  ScalarVar(ScalarType /*type*/, Value given) : value(static_cast<double>(given)) {}

  double value = 0;
};

class OpParamDef {
 public:
  explicit OpParamDef(const char* name) : name_(name) {}

  OpParamDef& ParamType(Option option);
  // Entry k of every operand's DataType and Format is one legal combination.
  OpParamDef& DataType(const std::vector<ge::DataType>& dtypes);
  OpParamDef& Format(const std::vector<ge::Format>& formats);
  // These go with any entry of the others.
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& dtypes);
  OpParamDef& FormatList(const std::vector<ge::Format>& formats);
  OpParamDef& Follow(const char* input, FollowType type = FollowType::ALL);
  OpParamDef& ValueDepend(Option option, DependScope scope = DependScope::ALL);
  // What an output is filled with before the kernel runs. A list has a value for each dtype.
  OpParamDef& InitValue(uint64_t value);
  OpParamDef& InitValue(const ScalarVar& value);
  OpParamDef& InitValue(const std::vector<ScalarVar>& values);
  OpParamDef& OutputShapeDependOnCompute() { return Record("shape_is_computed", "true"); }

  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>& /*dtypes*/) { return *this; }
  OPTILING_HOST_IGNORED(OpParamDef, AutoContiguous)
  OPTILING_HOST_IGNORED(OpParamDef, IgnoreContiguous)
  OPTILING_HOST_IGNORED(OpParamDef, Scalar)
  OPTILING_HOST_IGNORED(OpParamDef, ScalarList)
  OPTILING_HOST_IGNORED(OpParamDef, To)
  OPTILING_HOST_IGNORED(OpParamDef, Version)
  OPTILING_HOST_IGNORED(OpParamDef, Comment)

 private:
  friend struct optiling_host::Access;
  OpParamDef& Record(const char* key, const std::string& json);
  std::string name_;
  std::string record_;  // The members of a JSON object, of which a later one replaces an earlier.
};

class OpAttrDef {
 public:
  explicit OpAttrDef(const char* name) : name_(name) {}

  OpAttrDef& AttrType(Option option);
  OpAttrDef& Bool() { return Record("bool"); }
  OpAttrDef& Int() { return Record("int"); }
  OpAttrDef& Float() { return Record("float"); }
  OpAttrDef& String() { return Record("str"); }
  OpAttrDef& ListBool() { return Record("list_bool"); }
  OpAttrDef& ListInt() { return Record("list_int"); }
  OpAttrDef& ListFloat() { return Record("list_float"); }
  OpAttrDef& ListListInt() { return Record("list_list_int"); }
  OpAttrDef& Bool(bool value);
  OpAttrDef& Int(int64_t value);
  OpAttrDef& Float(float value);
  OpAttrDef& String(const char* value);
  OpAttrDef& ListBool(const std::vector<bool>& value);
  OpAttrDef& ListInt(const std::vector<int64_t>& value);
  OpAttrDef& ListFloat(const std::vector<float>& value);
  OpAttrDef& ListListInt(const std::vector<std::vector<int64_t>>& value);
  OPTILING_HOST_IGNORED(OpAttrDef, Version)
  OPTILING_HOST_IGNORED(OpAttrDef, Comment)

 private:
  friend struct optiling_host::Access;
  OpAttrDef& Record(const char* type, std::string default_json = "null");
  std::string name_;
  const char* type_ = "int";
  std::string default_json_ = "null";
  bool required_ = true;
};

}  // namespace ops

namespace optiling_host {

// The operands of a definition, or those that a config replaces. A known name gives its entry.
class OperandDefs {
 public:
  ops::OpParamDef& Input(const char* name);
  ops::OpParamDef& Output(const char* name);

 private:
  friend struct Access;
  std::list<ops::OpParamDef> inputs_;  // Lists, since callers keep references to the entries.
  std::list<ops::OpParamDef> outputs_;
};

}  // namespace optiling_host

namespace ops {

class OpAICoreConfig : public optiling_host::OperandDefs {
 public:
  OpAICoreConfig(const char* soc = nullptr);
  ~OpAICoreConfig();
  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
  OPTILING_HOST_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, DynamicFormatFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, AsyncFlag)
  OPTILING_HOST_IGNORED(OpAICoreConfig, RangeLimitValue)

 private:
  friend struct optiling_host::Access;
  std::vector<std::vector<std::string>> entries_;
};

class OpAICoreDef {
 public:
  explicit OpAICoreDef(const char* op) : op_(op) {}
  OpAICoreDef& SetTiling(gert::OpImplKernelRegistry::TilingKernelFunc function,
                         const char* file = __builtin_FILE());
  // Copies the config as it is now.
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {});
  OPTILING_HOST_IGNORED(OpAICoreDef, SetTilingParse)
  OPTILING_HOST_IGNORED(OpAICoreDef, SetCheckSupport)
  std::nullptr_t GetCheckSupport() const { return nullptr; }
  OPTILING_HOST_IGNORED(OpAICoreDef, SetOpSelectFormat)
  OPTILING_HOST_IGNORED(OpAICoreDef, SetOpSupportInfo)
  OPTILING_HOST_IGNORED(OpAICoreDef, SetOpSpecInfo)
  OPTILING_HOST_IGNORED(OpAICoreDef, SetParamGeneralize)
  OPTILING_HOST_IGNORED(OpAICoreDef, LaunchWithZeroEleOutputTensors)

 private:
  friend struct optiling_host::Access;
  std::string op_;
  std::vector<std::pair<std::string, OpAICoreConfig>> configs_;
};

// The settings for other processors and for communication, none of which bears on tiling.
class OpOtherDef {
 public:
  OpOtherDef& HcclGroup(const char* /*attribute*/) { return *this; }
  OpOtherDef& HcclGroup(std::initializer_list<const char*> /*attributes*/) { return *this; }
  OPTILING_HOST_IGNORED(OpOtherDef, HcclServerType)
  OPTILING_HOST_IGNORED(OpOtherDef, ExtendCfgInfo)
};

class OpDef : public optiling_host::OperandDefs {
 public:
  explicit OpDef(const char* op);
  ~OpDef();

  OpAttrDef& Attr(const char* name);
  OpAICoreDef& AICore() { return ai_core_; }
  OpDef& SetInferShape(gert::OpImplKernelRegistry::InferShapeKernelFunc function);
  OpDef& SetInferDataType(gert::OpImplKernelRegistry::InferDataTypeKernelFunc function);

  OpOtherDef& MC2() { return other_; }
  OpOtherDef& AICPU() { return other_; }
  OpOtherDef& HostCPU() { return other_; }
  OPTILING_HOST_IGNORED(OpDef, SetInferShapeRange)
  OPTILING_HOST_IGNORED(OpDef, Comment)
  OPTILING_HOST_IGNORED(OpDef, FormatMatchMode)
  OPTILING_HOST_IGNORED(OpDef, EnableFallBack)

 private:
  friend struct optiling_host::Access;
  std::string op_;
  std::list<OpAttrDef> attrs_;
  OpAICoreDef ai_core_;
  OpOtherDef other_;
};

}  // namespace ops

#define FUNC_CHECK_SUPPORTED "check_supported"

namespace optiling {

// Registers a CheckSupport function, which only a graph's compiler calls.
struct OpCheckFuncHelper {
  template <typename Function>
  OpCheckFuncHelper(const char* /*kind*/, const char* /*op*/, Function /*function*/) {}
};

}  // namespace optiling

namespace optiling_host {

// The definition is made once main() runs, when the constants of every source have their values.
bool RegisterDefinition(const char* op, const char* file, ops::OpDef* (*make)(const char*));

template <typename Definition>
ops::OpDef* MakeDefinition(const char* op) {
  return new Definition(op);
}

}  // namespace optiling_host

#define OP_ADD(Definition, ...)                                                      \
  static const bool OPTILING_HOST_UNIQUE_NAME = ::optiling_host::RegisterDefinition( \
      #Definition, __BASE_FILE__, ::optiling_host::MakeDefinition<Definition>)

#endif  // OPTILING_HOST_OP_DEF_H_
