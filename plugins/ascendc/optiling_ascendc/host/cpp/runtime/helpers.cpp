// The functions of Ops::Base.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "../optiling_host/errors.h"
#include "../optiling_host/math_util.h"
#include "../optiling_host/shape_util.h"

namespace optiling_host {
namespace {

template <typename T>
bool ReadAs(const gert::Tensor& tensor, std::vector<int64_t>& values) {
  const T* data = tensor.GetData<T>();
  if (data != nullptr) values.assign(data, data + tensor.GetShapeSize());
  return data != nullptr;
}

Ops::Base::SplitResult Split(int64_t length, int64_t factor) {
  const int64_t count = Ops::Base::CeilDiv(length, factor);
  return {count, factor, length - (count - 1) * factor};
}

}  // namespace

bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values) {
  switch (tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType()) {
    case ge::DT_INT32:
      return ReadAs<int32_t>(*tensor, values);
    case ge::DT_UINT32:
      return ReadAs<uint32_t>(*tensor, values);
    case ge::DT_INT64:
    case ge::DT_UINT64:
      return ReadAs<int64_t>(*tensor, values);
    default:
      return false;
  }
}

ge::graphStatus ReduceShape(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keep,
                            gert::Shape& result) {
  const auto rank = static_cast<int64_t>(shape.GetDimNum());
  for (const int64_t axis : axes) {
    if (!Ops::Base::CheckAxisBounds(rank, axis)) {
      LogError("", 0, "shape %s has no axis %s", Ops::Base::ToString(shape).c_str(),
               std::to_string(axis).c_str());
      return ge::GRAPH_FAILED;
    }
  }
  gert::Shape reduced;
  for (int64_t i = 0; i < rank; ++i) {
    const auto names_it = [&](int64_t axis) { return axis == i || axis + rank == i; };
    if (std::none_of(axes.begin(), axes.end(), names_it)) {
      reduced.AppendDim(shape[i]);
    } else if (keep) {
      reduced.AppendDim(1);
    }
  }
  result = reduced;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling_host

namespace Ops::Base {

bool SplitIntoEqualByFactor(int64_t length, int64_t factor, SplitResult& result) {
  if (length <= 0 || factor <= 0) return false;
  result = optiling_host::Split(length, factor);
  if (result.splitCount == 1) result.splitFactor = 0;
  return true;
}

bool SplitIntoEqualByParts(int64_t length, int64_t parts, SplitResult& result) {
  if (length <= 0 || parts <= 0) return false;
  result = optiling_host::Split(length, CeilDiv(length, parts));
  return true;
}

std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t i = 0; i < shape.GetDimNum(); ++i)
    text += (i == 0 ? "" : ", ") + std::to_string(shape.GetDim(i));
  return '[' + text + ']';
}

std::string ToString(const std::vector<const gert::Shape*>& shapes) {
  std::string text;
  for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
  return '[' + text + ']';
}

bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape& shape) {
  for (size_t i = 0; i < shape.GetDimNum(); ++i) {
    if (shape.GetDim(i) == ge::UNKNOWN_DIM) return true;
  }
  return false;
}

ge::graphStatus SetUnknownRank(gert::Shape& shape) {
  shape = {ge::UNKNOWN_DIM_NUM};
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape.SetScalar();
  for (int64_t i = 0; i < rank; ++i) shape.AppendDim(ge::UNKNOWN_DIM);
  return ge::GRAPH_SUCCESS;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  if (result == nullptr || shapes.empty() || std::count(shapes.begin(), shapes.end(), nullptr) > 0)
    return false;
  gert::Shape joint;
  for (const gert::Shape* shape : shapes) {
    if (IsUnknownRank(*shape)) return SetUnknownRank(*result) == ge::GRAPH_SUCCESS;
    while (joint.GetDimNum() < shape->GetDimNum()) joint.AppendDim(1);
  }
  for (const gert::Shape* shape : shapes) {
    for (size_t i = 0; i < shape->GetDimNum(); ++i) {
      int64_t& extent = joint[joint.GetDimNum() - shape->GetDimNum() + i];
      const int64_t other = shape->GetDim(i);
      if (extent == 1 || (extent == ge::UNKNOWN_DIM && other != 1)) extent = other;
      if (other != 1 && other != ge::UNKNOWN_DIM && other != extent) {
        optiling_host::LogError("", 0, "the shapes %s do not broadcast", ToString(shapes).c_str());
        return false;
      }
    }
  }
  *result = joint;
  return true;
}

bool BroadcastShape(const gert::Shape* left, const gert::Shape* right, gert::Shape* result) {
  return BroadcastShape({left, right}, result);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t input_count) {
  std::vector<const gert::Shape*> shapes(input_count);
  for (size_t i = 0; i < input_count; ++i) shapes[i] = context->GetInputShape(i);
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 1);
}

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  const gert::Shape* shape = context->GetInputShape(0);
  gert::Shape* result = context->GetOutputShape(0);
  const bool* keep = context->GetAttrs()->GetBool(0);
  std::vector<int64_t> axes;
  if (shape == nullptr || result == nullptr || keep == nullptr ||
      !optiling_host::ReadIntegers(context->GetInputTensor(1), axes)) {
    return ge::GRAPH_FAILED;
  }
  return optiling_host::ReduceShape(*shape, axes, *keep, *result);
}

}  // namespace Ops::Base
