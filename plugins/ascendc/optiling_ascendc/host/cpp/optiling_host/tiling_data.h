// The buffer that a tiler fills, and the two kinds of struct that go into it.
#ifndef OPTILING_HOST_TILING_DATA_H_
#define OPTILING_HOST_TILING_DATA_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "tensor.h"
#include "types.h"

// The debug information of each Marker tells the fields of its T. The id links the two at run time.
namespace optiling_markers {
template <typename T, uint32_t id>
struct Marker {
  T* written;
};
}  // namespace optiling_markers

namespace optiling_host {

template <typename T>
constexpr uint32_t TypeId() {
  uint32_t hash = sizeof(T);
  for (const char* letter = __PRETTY_FUNCTION__; *letter != '\0'; ++letter) {
    hash = (hash ^ static_cast<uint8_t>(*letter)) * 16777619U;  // FNV-1a
  }
  return hash >> 1;
}

void NoteStructId(const void* address, uint32_t id);

// Notes that a T was written here. At the start of the tiling buffer, that names the fields.
template <typename T>
void NoteStruct([[maybe_unused]] const void* address) {
  if constexpr (std::is_class_v<T>) {
    constexpr uint32_t id = TypeId<T>();
    [[maybe_unused]] const optiling_markers::Marker<T, id> marker{};
    NoteStructId(address, id);
  }
}

// 'b', 'f', 'i' or 'u': with its size, all that a field's type means for its bytes.
template <typename T>
constexpr char KindOf() {
  if constexpr (std::is_enum_v<T>) {
    return KindOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return 'b';
  } else if constexpr (std::is_floating_point_v<T>) {
    return 'f';
  } else {
    return std::is_signed_v<T> ? 'i' : 'u';
  }
}

}  // namespace optiling_host

namespace gert {

class TilingData {
 public:
  static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity);  // For unit tests.
  void* GetData() { return data_; }
  const void* GetData() const { return data_; }
  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  // Makes room for `size` more bytes, with no alignment. Null if they do not fit.
  void* Expand(size_t size);

  template <typename T>
  ge::graphStatus Append(const T* values, size_t count) {
    void* room = Expand(sizeof(T) * count);
    if (room == nullptr) return ge::GRAPH_FAILED;
    std::memcpy(room, values, sizeof(T) * count);
    optiling_host::NoteStruct<T>(room);
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }
  template <typename T>
  TilingData& operator<<(const T& value) {
    Append(value);
    return *this;
  }

 private:
  friend struct optiling_host::Access;
  friend class TilingContextFaker;
  uint8_t* data_ = nullptr;
  size_t capacity_ = 0;
  size_t size_ = 0;
};

}  // namespace gert

namespace optiling {

// The base of what BEGIN_TILING_DATA_DEF declares. Each field is aligned to its own size, a
// nested class to 8 bytes, and the whole is padded to 8.
class TilingDef {
 public:
  void SaveToBuffer(void* buffer, size_t capacity) const;
  size_t GetDataSize() const { return (end_ + 7) / 8 * 8; }
  const char* GetTilingClassName() const { return class_name_; }
  // From now on the setters write straight to `buffer`.
  void SetDataPtr(void* buffer);

 protected:
  explicit TilingDef(const char* class_name) : class_name_(class_name) {}

  // Member initialisers call these, in the order of the fields. A `count` of -1 is no array.
  template <typename T>
  size_t OptilingAdd(const char* name, int64_t count = -1) {
    return OptilingAdd({name, optiling_host::KindOf<T>(), sizeof(T), count});
  }
  size_t OptilingNest(const char* name, const TilingDef& member);
  uint8_t* OptilingBytes() const;

 private:
  friend struct optiling_host::Access;
  struct OptilingField {
    const char* name;
    char kind;  // As KindOf gives it, or 's' for a nested class.
    size_t size;
    int64_t count;
    size_t offset = 0;
    ptrdiff_t member = 0;  // Where a nested class lies in this object, which also holds for a copy.
  };
  size_t OptilingAdd(OptilingField field);
  TilingDef& OptilingNested(const OptilingField& field) const;

  const char* class_name_;
  std::vector<OptilingField> fields_;
  size_t end_ = 0;
  // Shipped tilers fill a class through a copy of it, so a copy shares its original's bytes.
  std::shared_ptr<std::vector<uint8_t>> own_bytes_ = std::make_shared<std::vector<uint8_t>>();
  uint8_t* lent_bytes_ = nullptr;
};

}  // namespace optiling

namespace optiling_host {

// `name` is `Op` for the default class, `Op_21` for that of key 21, and empty for no key.
bool RegisterTilingClass(const char* name, const optiling::TilingDef& (*example)());

template <typename Class>
const optiling::TilingDef& ExampleOf() {
  static const Class example;
  return example;
}

}  // namespace optiling_host

#define OPTILING_HOST_PASTE(left, right) left##right
#define OPTILING_HOST_JOIN(left, right) OPTILING_HOST_PASTE(left, right)
#define OPTILING_HOST_UNIQUE_NAME OPTILING_HOST_JOIN(optiling_registration_, __COUNTER__)

// A semicolon after any of these is optional.
#define BEGIN_TILING_DATA_DEF(Class)                                                     \
  class Class : public ::optiling::TilingDef {                                           \
   public:                                                                               \
    Class() : ::optiling::TilingDef(#Class) {}                                           \
    explicit Class(void* buffer) : ::optiling::TilingDef(#Class) { SetDataPtr(buffer); } \
    static inline const bool optiling_is_listed =                                        \
        ::optiling_host::RegisterTilingClass("", ::optiling_host::ExampleOf<Class>);

// The getter gives the last value that was set, whatever the buffer holds.
#define TILING_DATA_FIELD_DEF(Type, name)                                      \
 public:                                                                       \
  void set_##name(Type optiling_value) {                                       \
    name##_ = optiling_value;                                                  \
    std::memcpy(OptilingBytes() + name##_optiling_at, &name##_, sizeof(Type)); \
  }                                                                            \
  Type get_##name() const { return name##_; }                                  \
  Type name##_{};                                                              \
  size_t name##_optiling_at = OptilingAdd<Type>(#name);

// The setter copies the whole declared length.
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                      \
 public:                                                                  \
  void set_##name(const Type* optiling_values) {                          \
    std::memmove(get_##name(), optiling_values, sizeof(Type) * (count));  \
  }                                                                       \
  Type* get_##name() const {                                              \
    return reinterpret_cast<Type*>(OptilingBytes() + name##_optiling_at); \
  }                                                                       \
  size_t name##_optiling_at = OptilingAdd<Type>(#name, (count));

#define TILING_DATA_FIELD_DEF_STRUCT(Class, name) \
 public:                                          \
  Class name;                                     \
  size_t name##_optiling_at = OptilingNest(#name, name);

// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on

#define REGISTER_TILING_DATA_CLASS(name, Class) \
  static const bool OPTILING_HOST_UNIQUE_NAME = \
      ::optiling_host::RegisterTilingClass(#name, ::optiling_host::ExampleOf<Class>);

#endif  // OPTILING_HOST_TILING_DATA_H_
