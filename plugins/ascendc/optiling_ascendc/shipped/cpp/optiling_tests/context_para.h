// The style of test that states a whole call in one constructor.
#ifndef OPTILING_TESTS_CONTEXT_PARA_H_
#define OPTILING_TESTS_CONTEXT_PARA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "recorder.h"

namespace gert {

class TilingContextPara {
 public:
  struct TensorDescription {
    TensorDescription(const StorageShape& shape, ge::DataType dtype, ge::Format format,
                      bool is_const = false, const void* values = nullptr,
                      std::optional<ge::Format> origin_format = {});
    StorageShape shape_;
    ge::DataType dtype_;
    ge::Format format_;
    bool isConst_;
    const void* constValue_;
    std::optional<ge::Format> originFormat_;
  };

  struct OpAttr {
    OpAttr(std::string name, optiling_tests::AnyValue value);
    std::string attrName_;
    optiling_tests::AnyValue attr_;
  };

  // One of the last arguments: a SoC's name in some repositories, then cores, UB and capacity.
  struct Figure {
    Figure() = default;
    Figure(const char* name) : name(name) {}
    Figure(std::string name) : name(std::move(name)) {}
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
    Figure(T number) : number(number) {}
    std::string name;
    std::optional<uint64_t> number;
  };

  using Tensors = std::vector<TensorDescription>;
  using Attrs = std::vector<OpAttr>;
  using Counts = std::vector<uint32_t>;

#define OPTILING_TESTS_FIGURES                                                   \
  const Figure &first = {}, const Figure &second = {}, const Figure &third = {}, \
               const Figure &fourth = {}
  TilingContextPara(std::string op, Tensors inputs, Tensors outputs, Attrs attrs,
                    Counts input_counts, Counts output_counts, const void* compile_info,
                    OPTILING_TESTS_FIGURES);
  TilingContextPara(const std::string& op, const Tensors& inputs, const Tensors& outputs,
                    const Counts& input_counts, const Counts& output_counts,
                    const void* compile_info, OPTILING_TESTS_FIGURES)
      : TilingContextPara(op, inputs, outputs, Attrs(), input_counts, output_counts, compile_info,
                          first, second, third, fourth) {}
  TilingContextPara(const std::string& op, const Tensors& inputs, const Tensors& outputs,
                    const Attrs& attrs, const void* compile_info = nullptr, OPTILING_TESTS_FIGURES)
      : TilingContextPara(op, inputs, outputs, attrs, Counts(), Counts(), compile_info, first,
                          second, third, fourth) {}
  TilingContextPara(const std::string& op, const Tensors& inputs, const Tensors& outputs,
                    const void* compile_info = nullptr, OPTILING_TESTS_FIGURES)
      : TilingContextPara(op, inputs, outputs, Attrs(), Counts(), Counts(), compile_info, first,
                          second, third, fourth) {}
#undef OPTILING_TESTS_FIGURES

  optiling_tests::TestCall Call() const;

  // Tests read and change these.
  std::string opName_;
  Tensors inputTensorDesc_;
  Tensors outputTensorDesc_;
  Attrs attrs_;
  Counts inputInstanceNum_;
  Counts outputInstanceNum_;
  const void* compileInfo_;
  std::string socVersion_;
  uint64_t coreNum_ = 64;
  uint64_t ubSize_ = 262144;
  uint64_t tilingDataSize_ = 4096;
};

}  // namespace gert

#endif  // OPTILING_TESTS_CONTEXT_PARA_H_
