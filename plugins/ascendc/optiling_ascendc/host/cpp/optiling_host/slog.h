// The log daemon's interface, in which projects' own log macros end. Only errors are enabled.
#ifndef OPTILING_HOST_SLOG_H_
#define OPTILING_HOST_SLOG_H_

#include <cstdint>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_NULL 4
#define DLOG_EVENT 16
#define DLOG_TYPE_DEBUG 0
#define DLOG_TYPE_RUN 1

enum { OP = 63 };

extern "C" {
int32_t CheckLogLevel(int32_t module, int32_t level);
int32_t AlogCheckDebugLevel(uint32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);
int32_t AlogRecord(uint32_t module, uint32_t type, int32_t level, const char* format, ...);
}

#define dlog_error(module, ...) DlogRecord(module, DLOG_ERROR, __VA_ARGS__)
#define dlog_warn(...) static_cast<void>(0)
#define dlog_info(...) static_cast<void>(0)
#define dlog_debug(...) static_cast<void>(0)

#endif  // OPTILING_HOST_SLOG_H_
