// What a project registers, and its description for Python.
#include <list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runtime.h"

namespace optiling_host {
namespace {

struct Definition {
  const char* file;
  ops::OpDef* (*make)(const char*);
  const ops::OpDef* made;
};

// Functions, since registrations run before this file's own variables would be set up.
std::map<std::string, Definition>& Definitions() {
  static std::map<std::string, Definition> definitions;
  return definitions;
}

std::map<std::string, Implementation>& Implementations() {
  static std::map<std::string, Implementation> implementations;
  return implementations;
}

ge::graphStatus CopyFirstDataType(gert::InferDataTypeContext* context) {
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    context->SetOutputDataType(i, context->GetInputDataType(0));
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace

Implementation& ImplementationOf(const std::string& op) { return Implementations()[op]; }

bool RegisterDefinition(const char* op, const char* file, ops::OpDef* (*make)(const char*)) {
  Definitions()[op] = {file, make, nullptr};
  return true;
}

void MakeDefinitions() {
  for (auto& [op, definition] : Definitions()) {
    definition.made = definition.make(op.c_str());
    ImplementationOf(op);
  }
}

template <typename Entry>
Entry& Access::Named(std::list<Entry>& entries, const char* name) {
  for (Entry& entry : entries) {
    if (entry.name_ == name) return entry;
  }
  return entries.emplace_back(name);
}

template <typename Entry>
json::Text Access::Describe(const std::list<Entry>& entries) {
  std::vector<json::Text> described;
  described.reserve(entries.size());
  for (const Entry& entry : entries) described.push_back(Describe(entry));
  return json::From(described);
}

json::Text Access::Describe(const ops::OpParamDef& operand) {
  return {"{\"name\":" + json::From(operand.name_).text + operand.record_ + '}'};
}

json::Text Access::Describe(const ops::OpAttrDef& attr) {
  return json::Object({{"name", attr.name_},
                       {"type", attr.type_},
                       {"required", attr.required_},
                       {"default", json::Text{attr.default_json_}}});
}

json::Text Access::Describe(const ops::OpDef& definition) {
  std::vector<json::Text> configs;
  configs.reserve(definition.ai_core_.configs_.size());
  for (const auto& [soc, config] : definition.ai_core_.configs_) {
    configs.push_back(json::Object({{"soc", soc},
                                    {"entries", config.entries_},
                                    {"inputs", Describe(config.inputs_)},
                                    {"outputs", Describe(config.outputs_)}}));
  }
  return json::Object({{"inputs", Describe(definition.inputs_)},
                       {"outputs", Describe(definition.outputs_)},
                       {"attrs", Describe(definition.attrs_)},
                       {"configs", configs}});
}

json::Text DescribeOperators() {
  std::vector<json::Text> operators;
  for (const auto& [op, implementation] : Implementations()) {
    const auto found = Definitions().find(op);
    const bool is_defined = found != Definitions().end();
    operators.push_back(json::Object({
        {"name", op},
        {"definition", is_defined ? Access::Describe(*found->second.made) : json::Text{"null"}},
        {"definition_file", is_defined ? found->second.file : ""},
        {"tiling_files", implementation.tiling_files},
        {"infers_shapes", implementation.infer_shape != nullptr},
        {"infers_dtypes", implementation.infer_dtype != nullptr},
        {"tiling_reads", implementation.tiling_reads},
        {"inference_reads", implementation.inference_reads},
        {"private_attrs", Access::Describe(implementation.private_attrs)},
    }));
  }
  return json::From(operators);
}

ops::OpParamDef& OperandDefs::Input(const char* name) { return Access::Named(inputs_, name); }
ops::OpParamDef& OperandDefs::Output(const char* name) { return Access::Named(outputs_, name); }

}  // namespace optiling_host

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* op)
    : implementation_(&optiling_host::ImplementationOf(op)) {}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t /*max_data_size*/,
                                           const char* file) {
  if (function != nullptr && function != implementation_->tiling) {
    implementation_->tiling = function;
    implementation_->tiling_files.emplace_back(file);
  }
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::SetParse(TilingParseFunc function,
                                             void* (*new_compile_info)()) {
  implementation_->parse = function;
  implementation_->new_compile_info = new_compile_info;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
  implementation_->infer_shape = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
  implementation_->infer_dtype = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
  return InferDataType(optiling_host::CopyFirstDataType);
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
  implementation_->inference_reads = inputs;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(
    std::initializer_list<int32_t> inputs, std::initializer_list<TilingPlacement> /*places*/) {
  implementation_->tiling_reads = inputs;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name) {
  optiling_host::Access::Named(implementation_->private_attrs, name);
  return *this;
}

#define OPTILING_HOST_PRIVATE_ATTR(Type, Setter)                                      \
  OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const char* name, Type value) {     \
    optiling_host::Access::Named(implementation_->private_attrs, name).Setter(value); \
    return *this;                                                                     \
  }
OPTILING_HOST_PRIVATE_ATTR(int64_t, Int)
OPTILING_HOST_PRIVATE_ATTR(const std::vector<int64_t>&, ListInt)
OPTILING_HOST_PRIVATE_ATTR(const char*, String)
OPTILING_HOST_PRIVATE_ATTR(float, Float)
OPTILING_HOST_PRIVATE_ATTR(bool, Bool)

}  // namespace gert

namespace ops {

namespace json = optiling_host::json;

OpParamDef& OpParamDef::Record(const char* key, const std::string& json) {
  record_ += ',' + json::From(key).text + ':' + json;
  return *this;
}

OpParamDef& OpParamDef::ParamType(Option option) {
  return Record("option", json::From(option).text);
}

OpParamDef& OpParamDef::DataType(const std::vector<ge::DataType>& dtypes) {
  return Record("dtypes", json::Object({{"column", dtypes}}).text);
}
OpParamDef& OpParamDef::DataTypeList(const std::vector<ge::DataType>& dtypes) {
  return Record("dtypes", json::Object({{"any", dtypes}}).text);
}
OpParamDef& OpParamDef::Format(const std::vector<ge::Format>& formats) {
  return Record("formats", json::Object({{"column", formats}}).text);
}
OpParamDef& OpParamDef::FormatList(const std::vector<ge::Format>& formats) {
  return Record("formats", json::Object({{"any", formats}}).text);
}

OpParamDef& OpParamDef::Follow(const char* input, FollowType type) {
  const std::string follow = json::Object({{"follow", input}}).text;
  if (type == FollowType::ALL || type == FollowType::DTYPE) Record("dtypes", follow);
  if (type == FollowType::ALL || type == FollowType::FORMAT) Record("formats", follow);
  if (type == FollowType::ALL || type == FollowType::SHAPE)
    Record("shape_of", json::From(input).text);
  return *this;
}

OpParamDef& OpParamDef::ValueDepend(Option option, DependScope /*scope*/) {
  return Record("value_depend", json::From(option).text);
}

OpParamDef& OpParamDef::InitValue(uint64_t value) {
  return Record("init_value", json::From(value).text);
}
OpParamDef& OpParamDef::InitValue(const ScalarVar& value) {
  return Record("init_value", json::From(value.value).text);
}
OpParamDef& OpParamDef::InitValue(const std::vector<ScalarVar>& values) {
  return values.empty() ? *this : InitValue(values.front());
}

OpAICoreConfig::OpAICoreConfig(const char* /*soc*/) {}
OpAICoreConfig::~OpAICoreConfig() = default;

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value) {
  entries_.push_back({key, value});
  return *this;
}

OpAttrDef& OpAttrDef::Record(const char* type, std::string default_json) {
  type_ = type;
  default_json_ = std::move(default_json);
  return *this;
}

OpAttrDef& OpAttrDef::AttrType(Option option) {
  required_ = option == REQUIRED;
  return *this;
}

#define OPTILING_HOST_DEFAULT(Setter, Type)                \
  OpAttrDef& OpAttrDef::Setter(Type value) {               \
    return Record(Setter().type_, json::From(value).text); \
  }
OPTILING_HOST_DEFAULT(Bool, bool)
OPTILING_HOST_DEFAULT(Int, int64_t)
OPTILING_HOST_DEFAULT(Float, float)
OPTILING_HOST_DEFAULT(String, const char*)
OPTILING_HOST_DEFAULT(ListBool, const std::vector<bool>&)
OPTILING_HOST_DEFAULT(ListInt, const std::vector<int64_t>&)
OPTILING_HOST_DEFAULT(ListFloat, const std::vector<float>&)
OPTILING_HOST_DEFAULT(ListListInt, const std::vector<std::vector<int64_t>>&)

OpAICoreDef& OpAICoreDef::SetTiling(gert::OpImplKernelRegistry::TilingKernelFunc function,
                                    const char* file) {
  gert::OpImplRegisterV2(op_.c_str()).Tiling(function, 0, file);
  return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* soc, const OpAICoreConfig& config) {
  configs_.emplace_back(soc, config);
  return *this;
}

OpDef::OpDef(const char* op) : op_(op), ai_core_(op) {}
OpDef::~OpDef() = default;

OpAttrDef& OpDef::Attr(const char* name) { return optiling_host::Access::Named(attrs_, name); }

OpDef& OpDef::SetInferShape(gert::OpImplKernelRegistry::InferShapeKernelFunc function) {
  gert::OpImplRegisterV2(op_.c_str()).InferShape(function);
  return *this;
}

OpDef& OpDef::SetInferDataType(gert::OpImplKernelRegistry::InferDataTypeKernelFunc function) {
  gert::OpImplRegisterV2(op_.c_str()).InferDataType(function);
  return *this;
}

}  // namespace ops
