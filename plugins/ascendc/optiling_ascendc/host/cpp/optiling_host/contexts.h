// What tiling, TilingParse and inference are handed.
//
// An IR index counts the prototype's operands. An instance index counts the tensors that are there:
// none for an absent input, several for a dynamic one. A getter gives null for what is not there.
#ifndef OPTILING_HOST_CONTEXTS_H_
#define OPTILING_HOST_CONTEXTS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "errors.h"
#include "platform.h"
#include "tensor.h"
#include "tiling_data.h"
#include "types.h"

namespace gert {

struct Dim3 {
  Dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
  uint32_t x, y, z;
};

class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

}  // namespace gert

namespace optiling_host {

// A call's inputs, or its outputs.
struct Operands {
  gert::Tensor* Instance(size_t index) const;
  gert::Tensor* Instance(size_t ir_index, size_t relative_index) const;
  const gert::AnchorInstanceInfo* Slot(size_t ir_index) const;

  mutable std::vector<gert::Tensor> tensors;
  std::vector<gert::AnchorInstanceInfo> slots;
};

// What a tiler leaves behind, beside its data.
struct Launch {
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0;
  uint32_t aicpu_block_dim = 0;
  uint32_t schedule_mode = 0;
  uint32_t local_memory_size = 0;
  int32_t tiling_cond = 0;
  bool need_atomic = true;
  size_t workspace_count = 0;
};

}  // namespace optiling_host

// The four getters of one view of an input. `View` takes a Tensor pointer, which may be null.
#define OPTILING_HOST_INPUT_GETTERS(Result, What, View)                                \
  Result GetInput##What(size_t index) const { return View(Inputs().Instance(index)); } \
  Result GetDynamicInput##What(size_t ir_index, size_t relative_index) const {         \
    return View(Inputs().Instance(ir_index, relative_index));                          \
  }                                                                                    \
  Result GetOptionalInput##What(size_t ir_index) const {                               \
    return GetDynamicInput##What(ir_index, 0);                                         \
  }                                                                                    \
  Result GetRequiredInput##What(size_t ir_index) const {                               \
    return GetDynamicInput##What(ir_index, 0);                                         \
  }

namespace gert {

class ComputeNodeInfo {
 public:
  const char* GetNodeType() const { return op_; }
  const char* GetNodeName() const { return op_; }
  const RuntimeAttrs* GetAttrs() const { return &attrs_; }
  size_t GetInputsNum() const { return inputs_.tensors.size(); }
  size_t GetOutputsNum() const { return outputs_.tensors.size(); }
  size_t GetIrInputsNum() const { return inputs_.slots.size(); }
  size_t GetIrOutputsNum() const { return outputs_.slots.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const {
    return inputs_.Slot(ir_index);
  }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const {
    return outputs_.Slot(ir_index);
  }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const {
    return inputs_.Instance(index);
  }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const {
    return outputs_.Instance(index);
  }
  CompileTimeTensorDesc* MutableInputTdInfo(size_t index) const { return inputs_.Instance(index); }
  CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) const {
    return outputs_.Instance(index);
  }

 private:
  friend struct optiling_host::Access;
  friend class ExtendedKernelContext;
  const char* op_ = "";
  optiling_host::Operands inputs_;
  optiling_host::Operands outputs_;
  RuntimeAttrs attrs_;
};

class ExtendedKernelContext {
 public:
  OPTILING_HOST_INPUT_GETTERS(const CompileTimeTensorDesc*, Desc, AsIs)
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const {
    return Outputs().Instance(index);
  }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t ir_index) const {
    return Inputs().Slot(ir_index);
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t ir_index) const {
    return Outputs().Slot(ir_index);
  }
  size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
  const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
  const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
  const char* GetNodeType() const { return node_->GetNodeType(); }
  const char* GetNodeName() const { return node_->GetNodeName(); }

 protected:
  const optiling_host::Operands& Inputs() const { return node_->inputs_; }
  const optiling_host::Operands& Outputs() const { return node_->outputs_; }
  static const Tensor* AsIs(const Tensor* tensor) { return tensor; }

 private:
  friend struct optiling_host::Access;
  const ComputeNodeInfo* node_ = nullptr;
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  const char* GetCompiledJson() const { return compiled_json_; }
  fe::PlatFormInfos* GetPlatformInfo() const;
  template <typename T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(compile_info_);
  }

 private:
  friend struct optiling_host::Access;
  const char* compiled_json_ = "";
  void* compile_info_ = nullptr;
};

class TilingContext : public ExtendedKernelContext {
 public:
  OPTILING_HOST_INPUT_GETTERS(const StorageShape*, Shape, ShapeOf)
  OPTILING_HOST_INPUT_GETTERS(const Tensor*, Tensor, AsIs)
  const StorageShape* GetOutputShape(size_t index) const {
    return ShapeOf(Outputs().Instance(index));
  }

  // Every tensor here is an ordinary one, and no view.
  OPTILING_HOST_INPUT_GETTERS(const Stride*, Stride, NoStride)
  OPTILING_HOST_INPUT_GETTERS(int64_t, Offset, NoOffset)
  bool InputIsView(size_t /*index*/) const { return false; }
  bool OptionalInputIsView(size_t /*ir_index*/) const { return false; }
  bool RequiredInputIsView(size_t /*ir_index*/) const { return false; }
  bool DynamicInputIsView(size_t /*ir_index*/, size_t /*relative_index*/) const { return false; }
  bool OutputIsView(size_t /*index*/) const { return false; }
  const Stride* GetOutputStride(size_t /*index*/) const { return nullptr; }
  int64_t GetOutputOffset(size_t /*index*/) const { return -1; }

  fe::PlatFormInfos* GetPlatformInfo() const;
  const void* GetCompileInfo() const { return compile_info_; }
  template <typename T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info_);
  }
  int32_t GetDeterministic() const { return deterministic_level_ > 0 ? 1 : 0; }
  int32_t GetDeterministicLevel() const { return deterministic_level_; }

  TilingData* GetRawTilingData() const { return data_; }
  // Sets the data's size too. No constructor runs, so the members' defaults do not apply.
  template <typename T>
  T* GetTilingData() const {
    if (sizeof(T) > data_->GetCapacity()) return nullptr;
    data_->SetDataSize(sizeof(T));
    optiling_host::NoteStruct<T>(data_->GetData());
    return static_cast<T*>(data_->GetData());
  }
  // A setter: it makes the list `count` long, and gives it for writing.
  size_t* GetWorkspaceSizes(size_t count);
  size_t GetWorkspaceNum() const { return launch_.workspace_count; }

#define OPTILING_HOST_RESULT(Type, Setter, Getter, member) \
  ge::graphStatus Setter(Type value) {                     \
    launch_.member = value;                                \
    return ge::GRAPH_SUCCESS;                              \
  }                                                        \
  Type Getter() const { return launch_.member; }
  OPTILING_HOST_RESULT(uint64_t, SetTilingKey, GetTilingKey, tiling_key)
  OPTILING_HOST_RESULT(uint32_t, SetBlockDim, GetBlockDim, block_dim)
  OPTILING_HOST_RESULT(uint32_t, SetSimdNumBlocks, GetSimdNumBlocks, block_dim)
  OPTILING_HOST_RESULT(uint32_t, SetAicpuBlockDim, GetAicpuBlockDim, aicpu_block_dim)
  OPTILING_HOST_RESULT(uint32_t, SetAicpuNumBlocks, GetAicpuNumBlocks, aicpu_block_dim)
  OPTILING_HOST_RESULT(uint32_t, SetScheduleMode, GetScheduleMode, schedule_mode)
  OPTILING_HOST_RESULT(uint32_t, SetLocalMemorySize, GetLocalMemorySize, local_memory_size)
  OPTILING_HOST_RESULT(uint32_t, SetDynUBufSize, GetDynUBufSize, local_memory_size)
  OPTILING_HOST_RESULT(int32_t, SetTilingCond, GetTilingCond, tiling_cond)
  OPTILING_HOST_RESULT(bool, SetNeedAtomic, NeedAtomic, need_atomic)
#undef OPTILING_HOST_RESULT

  // A tiling has no place for these, so to set one ends the call.
  ge::graphStatus SetSimtBlockDim(const Dim3& /*threads*/) {
    optiling_host::Unsupported("SetSimtBlockDim, the launch of a pure SIMT kernel");
  }
  ge::graphStatus SetSimtGridDim(const Dim3& /*blocks*/) {
    optiling_host::Unsupported("SetSimtGridDim, the launch of a pure SIMT kernel");
  }
  const Dim3* GetSimtBlockDim() const { return nullptr; }
  const Dim3* GetSimtGridDim() const { return nullptr; }

 private:
  friend struct optiling_host::Access;
  friend class TilingContextFaker;
  static const StorageShape* ShapeOf(const Tensor* tensor) {
    return tensor == nullptr ? nullptr : &tensor->GetShape();
  }
  static const Stride* NoStride(const Tensor* /*tensor*/) { return nullptr; }
  static int64_t NoOffset(const Tensor* /*tensor*/) { return -1; }

  const void* compile_info_ = nullptr;
  int32_t deterministic_level_ = 0;
  TilingData* data_ = nullptr;
  optiling_host::Launch launch_;
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  OPTILING_HOST_INPUT_GETTERS(const Shape*, Shape, ShapeOf)
  OPTILING_HOST_INPUT_GETTERS(const Tensor*, Tensor, AsIs)
  Shape* GetOutputShape(size_t index) const { return ShapeOf(Outputs().Instance(index)); }

 private:
  static Shape* ShapeOf(Tensor* tensor) {
    return tensor == nullptr ? nullptr : &tensor->MutableOriginShape();
  }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  OPTILING_HOST_INPUT_GETTERS(ge::DataType, DataType, DataTypeOf)
  ge::DataType GetOutputDataType(size_t index) const {
    return DataTypeOf(Outputs().Instance(index));
  }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype);

 private:
  static ge::DataType DataTypeOf(const Tensor* tensor) {
    return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
  }
};

// Range inference has to compile, and is never run.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  OPTILING_HOST_INPUT_GETTERS(const Range<Shape>*, ShapeRange, NoRange)
  OPTILING_HOST_INPUT_GETTERS(const TensorRange*, TensorRange, NoRange)
  Range<Shape>* GetOutputShapeRange(size_t /*index*/) const { return nullptr; }

 private:
  static std::nullptr_t NoRange(const Tensor* /*tensor*/) { return nullptr; }
};

// These stand in the signatures of functions that are never called.
class KernelContext;
class OpExecuteContext;
class ExeResGenerationContext;
class InferFormatContext;
class OpCheckContext;

}  // namespace gert

#undef OPTILING_HOST_INPUT_GETTERS

#endif  // OPTILING_HOST_CONTEXTS_H_
