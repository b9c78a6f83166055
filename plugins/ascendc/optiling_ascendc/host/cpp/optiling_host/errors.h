// How a call's errors reach its caller.
#ifndef OPTILING_HOST_ERRORS_H_
#define OPTILING_HOST_ERRORS_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace optiling_host {

// Keeps an error, which becomes the refusal's message if the call fails.
void LogError(const char* file, int line, const char* format, ...);
// The same from parts. A colon after `what` says that the last part is a reason.
void LogInvalid(const char* file, int line, const char* what,
                std::initializer_list<std::string> parts);
// Ends the call: it needs something of CANN's that we lack, and will not guess.
[[noreturn]] void Unsupported(const std::string& what);

inline std::string AsText(const char* text) { return text == nullptr ? "null" : text; }
inline std::string AsText(std::string_view text) { return std::string(text); }
template <typename Number,
          typename = std::enable_if_t<std::is_arithmetic_v<Number> || std::is_enum_v<Number>>>
std::string AsText(Number number) {
  if constexpr (std::is_enum_v<Number>) {
    return std::to_string(static_cast<long long>(number));
  } else {
    return std::to_string(number);
  }
}

template <typename... Parts>
void LogInvalidParts(const char* file, int line, const char* what, const Parts&... parts) {
  LogInvalid(file, line, what, {AsText(parts)...});
}

}  // namespace optiling_host

namespace Ops::Base {

// For projects' own log macros. A refusal names its operator already, so `who` adds nothing.
template <typename Who>
std::string GetOpInfo(const Who& /*who*/) {
  return {};
}
inline const char* GetSafeStr(const char* text) { return text == nullptr ? "" : text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

}  // namespace Ops::Base

#endif  // OPTILING_HOST_ERRORS_H_
