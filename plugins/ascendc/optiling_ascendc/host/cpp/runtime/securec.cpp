#include "../optiling_host/securec.h"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

errno_t memset_s(void* destination, size_t room, int byte, size_t count) {
  if (destination == nullptr) return EINVAL;
  std::memset(destination, byte, std::min(count, room));
  return count > room ? ERANGE : EOK;
}

errno_t memmove_s(void* destination, size_t room, const void* source, size_t count) {
  if (destination == nullptr || source == nullptr) return EINVAL;
  if (count > room) return ERANGE;
  std::memmove(destination, source, count);
  return EOK;
}

errno_t memcpy_s(void* destination, size_t room, const void* source, size_t count) {
  return memmove_s(destination, room, source, count);
}

errno_t strncpy_s(char* destination, size_t room, const char* source, size_t count) {
  if (destination == nullptr || source == nullptr) return EINVAL;
  const size_t length = strnlen(source, count);
  if (length >= room) return ERANGE;
  std::memmove(destination, source, length);
  destination[length] = '\0';
  return EOK;
}

errno_t strcpy_s(char* destination, size_t room, const char* source) {
  return strncpy_s(destination, room, source, room);
}

errno_t strcat_s(char* destination, size_t room, const char* source) {
  if (destination == nullptr) return EINVAL;
  const size_t length = strnlen(destination, room);
  return strcpy_s(destination + length, room - length, source);
}

int vsnprintf_s(char* destination, size_t room, size_t count, const char* format, va_list values) {
  if (destination == nullptr || format == nullptr || room == 0) return -1;
  const size_t longest = std::min(count, room - 1);
  const int length = std::vsnprintf(destination, longest + 1, format, values);
  return static_cast<size_t>(length) > longest ? -1 : length;
}

int snprintf_s(char* destination, size_t room, size_t count, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(destination, room, count, format, values);
  va_end(values);
  return length;
}

int sprintf_s(char* destination, size_t room, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = vsnprintf_s(destination, room, room, format, values);
  va_end(values);
  return length;
}
