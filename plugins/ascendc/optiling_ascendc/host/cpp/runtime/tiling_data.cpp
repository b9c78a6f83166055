// The tiling buffer and the macro classes.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "../optiling_host/errors.h"
#include "runtime.h"

namespace optiling_host {
namespace {

std::multimap<std::string, const optiling::TilingDef& (*)()>& TilingClasses() {
  static std::multimap<std::string, const optiling::TilingDef& (*)()> classes;
  return classes;
}

// The outer class is noted after one that is nested at its start, and so wins.
void NoteClass(const void* address, const optiling::TilingDef& data) {
  if (IsTilingBuffer(address)) CallNotes().tiling_class = Access::Describe(data).text;
}

}  // namespace

void NoteStructId(const void* address, uint32_t id) {
  std::vector<uint32_t>& ids = CallNotes().struct_ids;
  if (IsTilingBuffer(address) && std::find(ids.begin(), ids.end(), id) == ids.end())
    ids.push_back(id);
}

bool RegisterTilingClass(const char* name, const optiling::TilingDef& (*example)()) {
  TilingClasses().emplace(name, example);
  return true;
}

json::Text DescribeTilingClasses() {
  std::vector<json::Text> classes;
  for (const auto& [name, example] : TilingClasses()) {
    classes.push_back(json::Object({{"name", name}, {"layout", Access::Describe(example())}}));
  }
  return json::From(classes);
}

json::Text Access::Describe(const optiling::TilingDef& data) {
  std::vector<json::Text> members;
  members.reserve(data.fields_.size());
  for (const auto& field : data.fields_) {
    const json::Text type = field.kind == 's' ? Describe(data.OptilingNested(field))
                                              : json::From(field.kind + std::to_string(field.size));
    const auto dims = field.count < 0 ? std::vector<int64_t>{} : std::vector<int64_t>{field.count};
    members.push_back(json::From(
        std::vector{json::From(field.name), type, json::From(field.offset), json::From(dims)}));
  }
  return json::Object(
      {{"name", data.class_name_}, {"size", data.GetDataSize()}, {"members", members}});
}

}  // namespace optiling_host

void* gert::TilingData::Expand(size_t size) {
  if (size_ > capacity_ || size > capacity_ - size_) return nullptr;
  size_ += size;
  return data_ + size_ - size;
}

namespace optiling {

size_t TilingDef::OptilingAdd(OptilingField field) {
  const size_t alignment = field.kind == 's' ? 8 : field.size;
  field.offset = (end_ + alignment - 1) / alignment * alignment;
  end_ = field.offset + field.size * (field.count < 0 ? 1 : field.count);
  own_bytes_->resize(GetDataSize());
  fields_.push_back(field);
  return field.offset;
}

size_t TilingDef::OptilingNest(const char* name, const TilingDef& member) {
  const ptrdiff_t distance =
      reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(this);
  return OptilingAdd({name, 's', member.GetDataSize(), -1, 0, distance});
}

TilingDef& TilingDef::OptilingNested(const OptilingField& field) const {
  return *reinterpret_cast<TilingDef*>(reinterpret_cast<char*>(const_cast<TilingDef*>(this)) +
                                       field.member);
}

uint8_t* TilingDef::OptilingBytes() const {
  return lent_bytes_ == nullptr ? own_bytes_->data() : lent_bytes_;
}

void TilingDef::SetDataPtr(void* buffer) {
  lent_bytes_ = static_cast<uint8_t*>(buffer);
  for (const OptilingField& field : fields_) {
    if (field.kind == 's')
      OptilingNested(field).SetDataPtr(buffer == nullptr ? nullptr : lent_bytes_ + field.offset);
  }
  optiling_host::NoteClass(buffer, *this);
}

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) const {
  if (lent_bytes_ != nullptr) return;
  if (capacity < GetDataSize()) {  // As in CANN, the tiler may still report success.
    optiling_host::LogError("", 0, "%s does not fit %zu bytes", class_name_, capacity);
    return;
  }
  auto* bytes = static_cast<uint8_t*>(buffer);
  std::copy(own_bytes_->begin(), own_bytes_->end(), bytes);
  for (const OptilingField& field : fields_) {
    if (field.kind == 's') OptilingNested(field).SaveToBuffer(bytes + field.offset, field.size);
  }
  optiling_host::NoteClass(buffer, *this);
}

}  // namespace optiling
