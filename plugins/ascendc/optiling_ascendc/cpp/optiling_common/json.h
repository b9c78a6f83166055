// The JSON of a tiler's replies and of a kernel's records.
#ifndef OPTILING_COMMON_JSON_H_
#define OPTILING_COMMON_JSON_H_

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace optiling_common::json {

// A value that is JSON already.
struct Text {
  std::string text;
};

inline Text From(Text value) { return value; }
inline Text From(bool value) { return {value ? "true" : "false"}; }

inline Text From(std::string_view value) {
  std::string text = "\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;  // The reader takes control characters as they are.
  }
  return {text + '"'};
}
inline Text From(const char* value) { return From(std::string_view(value)); }

inline Text From(double value) {
  if (std::isnan(value)) return {"NaN"};
  if (std::isinf(value)) return {value > 0 ? "Infinity" : "-Infinity"};
  char text[32];
  std::snprintf(text, sizeof(text), "%.17e", value);
  return {text};
}

template <typename T, typename = std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>>
Text From(T value) {
  return {std::to_string(+value)};
}

inline Text From(const void* address) { return From(reinterpret_cast<uintptr_t>(address)); }

template <typename T>
Text From(const std::optional<T>& value) {
  return value ? From(*value) : Text{"null"};
}

template <typename T>
Text From(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : ",") + From(value).text;
  return {'[' + text + ']'};
}

struct Member {
  template <typename T>
  Member(const char* key, const T& value) : key(key), value(From(value)) {}
  const char* key;
  Text value;
};

inline Text Object(std::initializer_list<Member> members) {
  std::string text;
  for (const Member& member : members) {
    text += (text.empty() ? "" : ",") + From(member.key).text + ':' + member.value.text;
  }
  return {'{' + text + '}'};
}

// Objects with the same keys. These are written once, as there may be very many rows.
struct Table {
  void Add(std::initializer_list<Member> row) {
    const bool is_first = rows.empty();
    rows += is_first ? "[" : ",[";
    for (const Member& member : row) {
      if (is_first) columns.push_back(member.key);
      (rows += member.value.text) += ',';
    }
    rows.back() = ']';
  }

  std::vector<const char*> columns;
  std::string rows;
};
using Tables = std::map<std::string_view, Table>;

inline Text From(const Tables& tables) {
  std::string text;
  for (const auto& [name, table] : tables) {
    text += (text.empty() ? "" : ",") + From(name).text + ':' +
            Object({{"columns", table.columns}, {"rows", Text{'[' + table.rows + ']'}}}).text;
  }
  return {'{' + text + '}'};
}

}  // namespace optiling_common::json

#endif  // OPTILING_COMMON_JSON_H_
