// The helpers of Ops::Base for shapes, their inference and their text.
#ifndef OPTILING_HOST_SHAPE_UTIL_H_
#define OPTILING_HOST_SHAPE_UTIL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "contexts.h"
#include "tensor.h"
#include "types.h"

namespace Ops::Base {

std::string ToString(ge::DataType dtype);
std::string ToString(ge::Format format);
std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);

bool IsUnknownRank(const gert::Shape& shape);
bool IsUnknownShape(const gert::Shape& shape);
ge::graphStatus SetUnknownRank(gert::Shape& shape);
ge::graphStatus SetUnknownShape(int64_t rank, gert::Shape& shape);

// NumPy's rule. An unknown extent yields to any other but 1, and an unknown rank spreads.
bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);

// Output 0 gets the shape of input 0. Nothing is compared.
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t input_count);
// The axes are input 1, and attribute 0 keeps them. With no axes, the shape stays.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

}  // namespace Ops::Base

namespace optiling_host {

ge::graphStatus ReduceShape(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep,
                            gert::Shape& result);
// False unless the tensor has values, of a 32-bit or 64-bit integer type.
bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values);

}  // namespace optiling_host

namespace Ops::Base {

// A scalar has the one axis 0.
template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const auto count = static_cast<int64_t>(rank);
  const auto index = static_cast<int64_t>(axis);
  return count == 0 ? index == 0 : -count <= index && index < count;
}

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                       gert::Shape* result) {
  return optiling_host::ReduceShape(*shape, std::vector<int64_t>(axes, axes + count), true,
                                    *result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count,
                                          gert::Shape* result) {
  return optiling_host::ReduceShape(*shape, std::vector<int64_t>(axes, axes + count), false,
                                    *result);
}

template <typename T>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
  const T* values = tensor->GetData<T>();
  shape.SetScalar();
  if (values == nullptr) return false;
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
  return true;
}

// These two take an instance index, and the tiling or the inference context.
template <typename Context, typename T>
bool GetConstInt(Context* context, int64_t index, T& value) {
  std::vector<int64_t> values;
  if (!optiling_host::ReadIntegers(context->GetInputTensor(index), values) || values.empty())
    return false;
  value = static_cast<T>(values.front());
  return true;
}

template <typename Context>
bool GetConstIntToShape(Context* context, int64_t index, gert::Shape& shape) {
  std::vector<int64_t> values;
  if (!optiling_host::ReadIntegers(context->GetInputTensor(index), values)) return false;
  shape.SetScalar();
  for (const int64_t value : values) shape.AppendDim(value);
  return true;
}

}  // namespace Ops::Base

#endif  // OPTILING_HOST_SHAPE_UTIL_H_
