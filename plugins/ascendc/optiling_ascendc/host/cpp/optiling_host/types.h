// Status codes, dtypes and formats: CANN's namespace ge.
#ifndef OPTILING_HOST_TYPES_H_
#define OPTILING_HOST_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// clang-format off
// Name, value and size in bytes. A type narrower than a byte has the size 1000 + bits.
#define OPTILING_HOST_DTYPES(X)                                                                  \
  X(FLOAT, 0, 4) X(FLOAT16, 1, 2) X(INT8, 2, 1) X(INT32, 3, 4) X(UINT8, 4, 1) X(INT16, 6, 2)     \
  X(UINT16, 7, 2) X(UINT32, 8, 4) X(INT64, 9, 8) X(UINT64, 10, 8) X(DOUBLE, 11, 8)               \
  X(BOOL, 12, 1) X(STRING, 13, -1) X(DUAL_SUB_INT8, 14, 1) X(DUAL_SUB_UINT8, 15, 1)              \
  X(COMPLEX64, 16, 8) X(COMPLEX128, 17, 16) X(QINT8, 18, 1) X(QINT16, 19, 2) X(QINT32, 20, 4)    \
  X(QUINT8, 21, 1) X(QUINT16, 22, 2) X(RESOURCE, 23, 8) X(STRING_REF, 24, -1) X(DUAL, 25, 5)     \
  X(VARIANT, 26, 8) X(BF16, 27, 2) X(UNDEFINED, 28, -1) X(INT4, 29, 1004) X(UINT1, 30, 1001)     \
  X(INT2, 31, 1002) X(UINT2, 32, 1002) X(COMPLEX32, 33, 4) X(HIFLOAT8, 34, 1)                    \
  X(FLOAT8_E5M2, 35, 1) X(FLOAT8_E4M3FN, 36, 1) X(FLOAT8_E8M0, 37, 1) X(FLOAT6_E3M2, 38, 1006)   \
  X(FLOAT6_E2M3, 39, 1006) X(FLOAT4_E2M1, 40, 1004) X(FLOAT4_E1M2, 41, 1004)                     \
  X(HIFLOAT4, 42, 1004)

#define OPTILING_HOST_FORMATS(X)                                                                 \
  X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1C0HWPAD, 5) X(NHWC1C0, 6)    \
  X(FSR_NCHW, 7) X(FRACTAL_DECONV, 8) X(C1HWNC0, 9) X(FRACTAL_DECONV_TRANSPOSE, 10)              \
  X(FRACTAL_DECONV_SP_STRIDE_TRANS, 11) X(NC1HWC0_C04, 12) X(FRACTAL_Z_C04, 13) X(CHWN, 14)      \
  X(FRACTAL_DECONV_SP_STRIDE8_TRANS, 15) X(HWCN, 16) X(NC1KHKWHWC0, 17) X(BN_WEIGHT, 18)         \
  X(FILTER_HWCK, 19) X(HASHTABLE_LOOKUP_LOOKUPS, 20) X(HASHTABLE_LOOKUP_KEYS, 21)                \
  X(HASHTABLE_LOOKUP_VALUE, 22) X(HASHTABLE_LOOKUP_OUTPUT, 23) X(HASHTABLE_LOOKUP_HITS, 24)      \
  X(C1HWNCoC0, 25) X(MD, 26) X(NDHWC, 27) X(FRACTAL_ZZ, 28) X(FRACTAL_NZ, 29) X(NCDHW, 30)       \
  X(DHWCN, 31) X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(CN, 34) X(NC, 35) X(DHWNC, 36)              \
  X(FRACTAL_Z_3D_TRANSPOSE, 37) X(FRACTAL_ZN_LSTM, 38) X(FRACTAL_Z_G, 39) X(RESERVED, 40)        \
  X(ALL, 41) X(NULL, 42) X(ND_RNN_BIAS, 43) X(FRACTAL_ZN_RNN, 44) X(NYUV, 45) X(NYUV_A, 46)      \
  X(NCL, 47) X(FRACTAL_Z_WINO, 48) X(C1HWC0, 49) X(FRACTAL_NZ_C0_16, 50) X(FRACTAL_NZ_C0_32, 51) \
  X(FRACTAL_NZ_C0_2, 52) X(FRACTAL_NZ_C0_4, 53) X(FRACTAL_NZ_C0_8, 54)
// clang-format on

// The global twins, which template keys are declared with.
#define OPTILING_HOST_ENTRY(name, value, size) C_DT_##name = (value),
enum C_DataType { OPTILING_HOST_DTYPES(OPTILING_HOST_ENTRY) C_DT_MAX };
#undef OPTILING_HOST_ENTRY
#define OPTILING_HOST_ENTRY(name, value) C_FORMAT_##name = (value),
enum C_Format { OPTILING_HOST_FORMATS(OPTILING_HOST_ENTRY) C_FORMAT_END };
#undef OPTILING_HOST_ENTRY

namespace ge {

#define OPTILING_HOST_ENTRY(name, value, size) DT_##name = (value),
enum DataType { OPTILING_HOST_DTYPES(OPTILING_HOST_ENTRY) DT_MAX };
#undef OPTILING_HOST_ENTRY
#define OPTILING_HOST_ENTRY(name, value) FORMAT_##name = (value),
enum Format { OPTILING_HOST_FORMATS(OPTILING_HOST_ENTRY) FORMAT_END, FORMAT_MAX = 0xff };
#undef OPTILING_HOST_ENTRY

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
using float32_t = float;
using float64_t = double;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_NODE_WITHOUT_CONST_INPUT = 50331648;
constexpr graphStatus GRAPH_NODE_NEED_REPASS = 50331647;
constexpr graphStatus GRAPH_INVALID_IR_DEF = 50331646;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
constexpr graphStatus GRAPH_MEM_OPERATE_FAILED = 50331539;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr graphStatus GRAPH_MEMCPY_FAILED = 50331537;
constexpr graphStatus GRAPH_MEMSET_FAILED = 50331536;
constexpr graphStatus GRAPH_MATH_CAL_FAILED = 50331429;
constexpr graphStatus GRAPH_ADD_OVERFLOW = 50331428;
constexpr graphStatus GRAPH_MUL_OVERFLOW = 50331427;
constexpr graphStatus GRAPH_RoundUp_Overflow = 50331426;
constexpr graphStatus OP_WITHOUT_IR_DATATYPE_INFER_RULE = 50331645;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
inline const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};
constexpr int32_t kDataTypeSizeBitOffset = 1000;

int GetSizeByDataType(DataType dtype);
// Rounds bits up to whole bytes. Gives -1 for a negative count, or on overflow.
int64_t GetSizeInBytes(int64_t count, DataType dtype);
const char* GetFormatName(Format format);

// A format holds its primary format in bits 0-7, its sub-format in 8-23 and a C0 code in 24-27.
constexpr int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
constexpr int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
constexpr bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
constexpr int32_t GetC0Format(int32_t format) { return (format >> 24) & 0xf; }
constexpr bool HasC0Format(int32_t format) { return GetC0Format(format) > 0; }
constexpr int64_t GetC0Value(int32_t format) {
  return HasC0Format(format) ? int64_t{1} << (GetC0Format(format) - 1) : -1;
}

template <typename Left, typename Right, typename Result>
bool AddOverflow(Left left, Right right, Result& sum) {
  return __builtin_add_overflow(left, right, &sum);
}
template <typename Left, typename Right, typename Result>
bool MulOverflow(Left left, Right right, Result& product) {
  return __builtin_mul_overflow(left, right, &product);
}

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char* text) : text_(text == nullptr ? "" : text) {}
  AscendString(const char* text, size_t length) : text_(text, length) {}
  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator!=(const AscendString& other) const { return text_ != other.text_; }
  bool operator<(const AscendString& other) const { return text_ < other.text_; }

 private:
  std::string text_;
};

class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType dtype);
  static std::string FormatToSerialString(Format format);
  static AscendString DataTypeToAscendString(DataType dtype);
  static AscendString FormatToAscendString(Format format);
  // Leaves `length` alone, and gives false, for a type that has no size.
  static bool GetDataTypeLength(DataType dtype, uint32_t& length);
};

// The graph's shape, which the high-level API takes. Tilers are given a gert::Shape.
class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
  graphStatus SetDim(size_t index, int64_t extent) {
    if (index >= dims_.size()) return GRAPH_FAILED;
    dims_[index] = extent;
    return GRAPH_SUCCESS;
  }
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const;

 private:
  std::vector<int64_t> dims_;
};

// These two serve CheckSupport and OpSelectFormat, which are never called. They need only compile.
class TensorDesc {
 public:
  Shape GetShape() const { return {}; }
  Shape GetOriginShape() const { return {}; }
  Format GetFormat() const { return {}; }
  Format GetOriginFormat() const { return {}; }
  DataType GetDataType() const { return {}; }
};

class Operator {
 public:
  TensorDesc GetInputDesc(uint32_t /*index*/) const { return {}; }
  TensorDesc GetInputDesc(const std::string& /*name*/) const { return {}; }
  TensorDesc GetInputDescByName(const char* /*name*/) const { return {}; }
  TensorDesc GetOutputDesc(uint32_t /*index*/) const { return {}; }
  TensorDesc GetOutputDescByName(const char* /*name*/) const { return {}; }
  size_t GetInputsSize() const { return {}; }
  size_t GetOutputsSize() const { return {}; }
  graphStatus GetName(AscendString& /*name*/) const { return GRAPH_FAILED; }
  graphStatus GetOpType(AscendString& /*type*/) const { return GRAPH_FAILED; }
  template <typename Value>
  graphStatus GetAttr(const char* /*name*/, Value& /*value*/) const {
    return GRAPH_FAILED;
  }
};

}  // namespace ge

#endif  // OPTILING_HOST_TYPES_H_
