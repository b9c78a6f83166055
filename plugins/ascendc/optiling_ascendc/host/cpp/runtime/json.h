// The JSON of the worker's replies.
#ifndef OPTILING_HOST_RUNTIME_JSON_H_
#define OPTILING_HOST_RUNTIME_JSON_H_

#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace optiling_host::json {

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

template <typename T>
Text From(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += (text.empty() ? "" : ",") + From(value).text;
  return {'[' + text + ']'};
}

struct Member {
  template <typename T>
  Member(const char* key, const T& value) : text(From(key).text + ':' + From(value).text) {}
  std::string text;
};

inline Text Object(std::initializer_list<Member> members) {
  std::string text;
  for (const Member& member : members) text += (text.empty() ? "" : ",") + member.text;
  return {'{' + text + '}'};
}

}  // namespace optiling_host::json

#endif  // OPTILING_HOST_RUNTIME_JSON_H_
