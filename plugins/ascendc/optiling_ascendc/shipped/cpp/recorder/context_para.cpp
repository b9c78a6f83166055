#include "optiling_tests/context_para.h"

#include <string>
#include <utility>

namespace gert {
namespace {

optiling_tests::TestOperands OperandsOf(const TilingContextPara::Tensors& tensors,
                                        const TilingContextPara::Counts& counts) {
  optiling_tests::TestOperands operands{{}, counts};
  for (const TilingContextPara::TensorDescription& tensor : tensors) {
    operands.tensors.push_back({tensor.shape_, tensor.dtype_, tensor.format_,
                                tensor.originFormat_.value_or(tensor.format_),
                                tensor.isConst_ ? tensor.constValue_ : nullptr});
  }
  return operands;
}

}  // namespace

TilingContextPara::TensorDescription::TensorDescription(const StorageShape& shape,
                                                        ge::DataType dtype, ge::Format format,
                                                        bool is_const, const void* values,
                                                        std::optional<ge::Format> origin_format)
    : shape_(shape),
      dtype_(dtype),
      format_(format),
      isConst_(is_const),
      constValue_(values),
      originFormat_(origin_format) {}

TilingContextPara::OpAttr::OpAttr(std::string name, optiling_tests::AnyValue value)
    : attrName_(std::move(name)), attr_(std::move(value)) {}

TilingContextPara::TilingContextPara(std::string op, Tensors inputs, Tensors outputs, Attrs attrs,
                                     Counts input_counts, Counts output_counts,
                                     const void* compile_info, const Figure& first,
                                     const Figure& second, const Figure& third,
                                     const Figure& fourth)
    : opName_(std::move(op)),
      inputTensorDesc_(std::move(inputs)),
      outputTensorDesc_(std::move(outputs)),
      attrs_(std::move(attrs)),
      inputInstanceNum_(std::move(input_counts)),
      outputInstanceNum_(std::move(output_counts)),
      compileInfo_(compile_info),
      socVersion_(first.name) {
  const bool is_named = !first.number;
  coreNum_ = (is_named ? second : first).number.value_or(coreNum_);
  ubSize_ = (is_named ? third : second).number.value_or(ubSize_);
  tilingDataSize_ = (is_named ? fourth : third).number.value_or(tilingDataSize_);
}

optiling_tests::TestCall TilingContextPara::Call() const {
  optiling_tests::TestCall call;
  call.op = opName_;
  call.inputs = OperandsOf(inputTensorDesc_, inputInstanceNum_);
  call.outputs = OperandsOf(outputTensorDesc_, outputInstanceNum_);
  for (const OpAttr& attr : attrs_) call.attrs.push_back(attr.attr_);
  call.chip_names = {socVersion_};
  call.cores = coreNum_;
  call.ub_bytes = ubSize_;
  return call;
}

}  // namespace gert
