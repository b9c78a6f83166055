// Dtypes, formats, 16-bit floats and shapes.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "../optiling_host/half.h"
#include "../optiling_host/tensor.h"
#include "optiling_common/floats.h"

namespace ge {
namespace {

struct TypeEntry {
  const char* name;
  int value;
  int size;
};

#define OPTILING_HOST_DTYPE(name, value, size) {"DT_" #name, value, size},
#define OPTILING_HOST_FORMAT(name, value) {#name, value, 0},
constexpr TypeEntry kDataTypes[] = {OPTILING_HOST_DTYPES(OPTILING_HOST_DTYPE)};
constexpr TypeEntry kFormats[] = {OPTILING_HOST_FORMATS(OPTILING_HOST_FORMAT)};

template <size_t count>
TypeEntry Find(const TypeEntry (&table)[count], int value, const char* otherwise) {
  for (const TypeEntry& entry : table) {
    if (entry.value == value) return entry;
  }
  return {otherwise, value, -1};
}

}  // namespace

int GetSizeByDataType(DataType dtype) { return Find(kDataTypes, dtype, "").size; }

int64_t GetSizeInBytes(int64_t count, DataType dtype) {
  const int size = GetSizeByDataType(dtype);
  const bool counts_bits = size > kDataTypeSizeBitOffset;
  int64_t total = 0;
  if (count < 0 || size < 0 || __builtin_mul_overflow(count, size % kDataTypeSizeBitOffset, &total))
    return -1;
  return counts_bits ? total / 8 + (total % 8 == 0 ? 0 : 1) : total;
}

const char* GetFormatName(Format format) {
  return Find(kFormats, GetPrimaryFormat(format), "RESERVED").name;
}

std::string TypeUtils::DataTypeToSerialString(DataType dtype) {
  return dtype == DT_BF16 ? "DT_BFLOAT16" : Find(kDataTypes, dtype, "UNDEFINED").name;
}

std::string TypeUtils::FormatToSerialString(Format format) {
  return GetFormatName(format) +
         (HasSubFormat(format) ? ':' + std::to_string(GetSubFormat(format)) : "");
}

AscendString TypeUtils::DataTypeToAscendString(DataType dtype) {
  return DataTypeToSerialString(dtype).c_str();
}
AscendString TypeUtils::FormatToAscendString(Format format) {
  return FormatToSerialString(format).c_str();
}

bool TypeUtils::GetDataTypeLength(DataType dtype, uint32_t& length) {
  const int size = dtype == DT_STRING || dtype == DT_STRING_REF ? 16 : GetSizeByDataType(dtype);
  if (size >= 0) length = size;
  return size >= 0;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = dims_.empty() ? 0 : 1;
  for (const int64_t extent : dims_) size *= extent;
  return size;
}

}  // namespace ge

namespace gert {

Shape::Shape(const std::initializer_list<int64_t>& dims) {
  if (dims.size() > kMaxDimNum) return;
  for (const int64_t extent : dims) AppendDim(extent);
}

bool Shape::operator==(const Shape& other) const {
  return rank_ == other.rank_ &&
         std::equal(dims_, dims_ + std::min(rank_, kMaxDimNum), other.dims_);
}

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t i = 0; i < rank_; ++i) {
    if (__builtin_mul_overflow(size, GetDim(i), &size)) return kInvalidDimValue;
  }
  return size;
}

void Shape::SetDimNum(size_t rank) {
  rank_ = rank;
  is_set_ = true;
}

void Shape::SetDim(size_t index, int64_t extent) {
  if (index >= kMaxDimNum) return;
  dims_[index] = extent;
  rank_ = std::max(rank_, index);
}

Shape& Shape::AppendDim(int64_t extent) {
  if (rank_ < kMaxDimNum) {
    dims_[rank_] = extent;
    SetDimNum(rank_ + 1);
  }
  return *this;
}

}  // namespace gert

namespace optiling_host {

using optiling_common::BitCast, optiling_common::NarrowFloat;

uint16_t ToFloat16Bits(float value) {
  return NarrowFloat(BitCast<uint64_t, double>(value), 16, 10);
}
float FromFloat16Bits(uint16_t bits) { return optiling_common::DecodeHalf(bits); }
uint16_t ToBfloat16Bits(float value) {
  return NarrowFloat(BitCast<uint64_t, double>(value), 16, 7);
}
float FromBfloat16Bits(uint16_t bits) { return BitCast<float>(uint32_t{bits} << 16); }

}  // namespace optiling_host
