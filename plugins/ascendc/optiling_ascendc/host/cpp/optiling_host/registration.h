// IMPL_OP_OPTILING and its kin, which register an operator's functions by its name.
#ifndef OPTILING_HOST_REGISTRATION_H_
#define OPTILING_HOST_REGISTRATION_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "contexts.h"
#include "types.h"

// Declares a builder's call that has no bearing on tiling. Its arguments cannot be in braces.
#define OPTILING_HOST_IGNORED(Builder, Name)       \
  template <typename... Arguments>                 \
  Builder& Name(const Arguments&... /*ignored*/) { \
    return *this;                                  \
  }

namespace optiling_host {
struct Implementation;
}  // namespace optiling_host

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

struct OpImplKernelRegistry {
  using KernelFunc = ge::graphStatus (*)(KernelContext*);
  using TilingKernelFunc = ge::graphStatus (*)(TilingContext*);
  using TilingParseFunc = ge::graphStatus (*)(TilingParseContext*);
  using InferShapeKernelFunc = ge::graphStatus (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = ge::graphStatus (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = ge::graphStatus (*)(InferDataTypeContext*);
};

// As in CANN, of two registrations of one function the later wins.
class OpImplRegisterV2 : public OpImplKernelRegistry {
 public:
  explicit OpImplRegisterV2(const char* op);

  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t max_data_size = 0,
                           const char* file = __builtin_FILE());
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    return SetParse(function, []() -> void* { return new CompileInfo(); });
  }
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(ge::graphStatus (*function)(KernelContext*)) {
    return TilingParse<CompileInfo>(reinterpret_cast<TilingParseFunc>(function));
  }
  OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> places = {});

  // A private attribute follows those of the definition.
  OpImplRegisterV2& PrivateAttr(const char* name);
  OpImplRegisterV2& PrivateAttr(const char* name, int64_t value);
  OpImplRegisterV2& PrivateAttr(const char* name, int value) {
    return PrivateAttr(name, int64_t{value});
  }
  OpImplRegisterV2& PrivateAttr(const char* name, const std::vector<int64_t>& value);
  OpImplRegisterV2& PrivateAttr(const char* name, const char* value);
  OpImplRegisterV2& PrivateAttr(const char* name, float value);
  OpImplRegisterV2& PrivateAttr(const char* name, bool value);

  OpImplRegisterV2& HostInputs(std::initializer_list<int32_t> /*inputs*/) { return *this; }
  OpImplRegisterV2& NullableOutputs(std::initializer_list<int32_t> /*outputs*/) { return *this; }
  OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) {
    return *this;
  }
  OPTILING_HOST_IGNORED(OpImplRegisterV2, InferShapeRange)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, InferFormat)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, GenSimplifiedKey)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, CheckSupport)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, OpSelectFormat)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, CalcOpParam)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, GenerateTask)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, OpExecuteFunc)
  OPTILING_HOST_IGNORED(OpImplRegisterV2, ExceptionDumpParseFunc)

 private:
  OpImplRegisterV2& SetParse(TilingParseFunc function, void* (*new_compile_info)());
  optiling_host::Implementation* implementation_;
};

}  // namespace gert

#define IMPL_OP(op) \
  static ::gert::OpImplRegisterV2 OPTILING_HOST_UNIQUE_NAME = ::gert::OpImplRegisterV2(#op)
#define IMPL_OP_OPTILING(op) \
  static ::gert::OpImplRegisterV2 OPTILING_HOST_UNIQUE_NAME = ::gert::OpImplRegisterV2(#op)
#define IMPL_OP_INFERSHAPE(op) \
  static ::gert::OpImplRegisterV2 OPTILING_HOST_UNIQUE_NAME = ::gert::OpImplRegisterV2(#op)

#endif  // OPTILING_HOST_REGISTRATION_H_
