#ifndef OPTILING_KERNEL_MACHINE_TEXT_H_
#define OPTILING_KERNEL_MACHINE_TEXT_H_

#include <string>

#include "api/scalars.h"

namespace optiling_kernel {

// The name of a dtype, as Python and dtypes.json spell it.
const char* NameOf(Type type);

inline void Append(std::string& text, const char* part) { text += part; }
inline void Append(std::string& text, const std::string& part) { text += part; }
inline void Append(std::string& text, Type part) { text += NameOf(part); }
void Append(std::string& text, int64_t part);

// The parts end to end: texts, integers and types.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] std::string Text(const Parts&... parts) {
  std::string text;
  (Append(text, parts), ...);
  return text;
}

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_MACHINE_TEXT_H_
