// The style of test that builds a context step by step, and hands it to the registered function.
#ifndef OPTILING_TESTS_CONTEXT_FAKER_H_
#define OPTILING_TESTS_CONTEXT_FAKER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "optiling_host/contexts.h"
#include "optiling_host/registration.h"
#include "recorder.h"

namespace optiling_tests {

struct FakeContext : gert::TilingContext {
  TestCall call;
  gert::TilingData data;
  std::unique_ptr<uint8_t[]> bytes;
};

using Section = std::map<std::string, std::string>;

}  // namespace optiling_tests

namespace gert {

class KernelRunContextHolder {
 public:
  // Only a TilingContext is ever looked into.
  template <typename Context = TilingContext>
  Context* GetContext() const {
    return reinterpret_cast<Context*>(static_cast<TilingContext*>(context.get()));
  }

  std::shared_ptr<optiling_tests::FakeContext> context;
};

class KernelRunContextFaker {
 public:
  KernelRunContextFaker& KernelIONum(size_t /*inputs*/, size_t /*outputs*/) { return *this; }
  KernelRunContextFaker& Inputs(const std::vector<void*>& /*inputs*/) { return *this; }
  KernelRunContextFaker& Outputs(const std::vector<void*>& /*outputs*/) { return *this; }
  OPTILING_HOST_IGNORED(KernelRunContextFaker, SetOpType)
  KernelRunContextHolder Build() const;
};

class TilingContextFaker {
 public:
  using Attrs = std::vector<std::pair<std::string, optiling_tests::AnyValue>>;
  using ConstTensors = std::vector<std::pair<size_t, std::unique_ptr<uint8_t[]>>>;
  using Shapes = std::vector<const StorageShape*>;

  TilingContextFaker& NodeIoNum(size_t inputs, size_t outputs);
  TilingContextFaker& IrInstanceNum(std::vector<uint32_t> inputs);
  TilingContextFaker& IrInstanceNum(std::vector<uint32_t> inputs, std::vector<uint32_t> outputs);
  TilingContextFaker& InputShapes(std::initializer_list<const StorageShape*> shapes);
  TilingContextFaker& OutputShapes(std::initializer_list<const StorageShape*> shapes);
  template <typename Shape>
  TilingContextFaker& InputShapes(const std::vector<Shape*>& shapes) {
    for (Shape* shape : shapes) inputs_.shapes.push_back(static_cast<const StorageShape*>(shape));
    return *this;
  }
  template <typename Shape>
  TilingContextFaker& OutputShapes(const std::vector<Shape*>& shapes) {
    for (Shape* shape : shapes) outputs_.shapes.push_back(static_cast<const StorageShape*>(shape));
    return *this;
  }
  // The index counts the operands that have tensors, and stands for all tensors of a list.
  TilingContextFaker& NodeInputTd(size_t index, ge::DataType dtype, ge::Format origin_format,
                                  ge::Format format);
  TilingContextFaker& NodeOutputTd(size_t index, ge::DataType dtype, ge::Format origin_format,
                                   ge::Format format);
  TilingContextFaker& NodeAttrs(const Attrs& attrs);
  TilingContextFaker& ConstInput(const ConstTensors& tensors);
  template <typename Flag>
  TilingContextFaker& DeterministicInfo(Flag flag) {
    call_.is_deterministic = static_cast<bool>(flag);
    return *this;
  }
  OPTILING_HOST_IGNORED(TilingContextFaker, SetOpType)
  OPTILING_HOST_IGNORED(TilingContextFaker, CompileInfo)
  OPTILING_HOST_IGNORED(TilingContextFaker, PlatformInfo)
  OPTILING_HOST_IGNORED(TilingContextFaker, TilingData)
  OPTILING_HOST_IGNORED(TilingContextFaker, Workspace)
  KernelRunContextHolder Build() const;

 private:
  struct Operands {
    optiling_tests::TestOperands Built() const;
    size_t declared = 0;
    std::vector<uint32_t> counts;
    Shapes shapes;
    std::map<size_t, optiling_tests::TestTensor> descriptions;
    std::map<size_t, const Tensor*> constants;
  };

  Operands inputs_;
  Operands outputs_;
  optiling_tests::TestCall call_;
};

class OpImplRegistry {
 public:
  struct Functions {
    ge::graphStatus (*tiling)(TilingContext*);
    ge::graphStatus (*tiling_parse)(KernelContext*);
    ge::graphStatus (*gen_simplifiedkey)(TilingContext*, char*);
  };
  static OpImplRegistry& GetInstance();
  // Later calls are taken to be of this operator.
  const Functions* GetOpImpl(const std::string& op) const;
};

}  // namespace gert

// Fills a platform's sections from the figures under "hardware_info".
void GetPlatFormInfos(const char* json, optiling_tests::Section& soc, optiling_tests::Section& core,
                      optiling_tests::Section& intrinsics);
void GetPlatFormInfos(const char* json, optiling_tests::Section& soc, optiling_tests::Section& core,
                      optiling_tests::Section& intrinsics, optiling_tests::Section& version);

inline int dlog_setlevel(int /*module*/, int /*level*/, int /*has_events*/) { return 0; }

namespace ut_util {}

#endif  // OPTILING_TESTS_CONTEXT_FAKER_H_
