// One launch: what Python asked for, and what has been found so far.
//
// The program reads a request from standard input, runs every core, and answers on standard output
// with one line of JSON and then the bytes of the outputs. `process.py` is the other side.
#ifndef OPTILING_KERNEL_RUNTIME_LAUNCH_H_
#define OPTILING_KERNEL_RUNTIME_LAUNCH_H_

#include <string>
#include <vector>

#include "optiling_kernel/tensors.h"

namespace optiling_kernel {

inline constexpr int64_t kBlockBytes = 32;
inline constexpr int64_t kRepeatBytes = 256;

constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int64_t WholeBlocks(int64_t nbytes) { return CeilDiv(nbytes, kBlockBytes) * kBlockBytes; }

// Why some memory's values may differ from those on a device. The bits are kept for each buffer.
using Doubt = uint8_t;
inline constexpr Doubt kUncomputed = 1;
inline constexpr Doubt kInventedFloats = 2;
inline constexpr Doubt kInventedIntegers = 4;
// No doubt, but it travels alike: these came from an input of integers, such as indices.
inline constexpr Doubt kGivenIntegers = 8;

// What a launch without values may ask for them for: 0 is never.
inline constexpr int64_t kForIntegers = 1;
inline constexpr int64_t kForAnyScalar = 2;

struct Request {
  int64_t key;
  int64_t block_dim;
  int64_t arch;
  int64_t ub_bytes;
  int64_t scratch_address;  // of Select, or 0
  int64_t with_values;      // without them, copies and instructions are only recorded
  int64_t may_ask_for_values;
  int64_t with_hooks;
  int64_t poison;
  int64_t step_limit;
  int64_t cpu_milliseconds;
};

enum class Severity : uint8_t { kError, kWarning };

inline constexpr int32_t kNoBuffer = -1;

extern Request request;
extern int64_t steps;

// A launch without values computes nothing.
inline Doubt LaunchDoubt() { return request.with_values != 0 ? 0 : kUncomputed; }

int64_t ReadWord();
void ReadBytes(void* into, size_t nbytes);

// printf into a string.
[[gnu::cold, gnu::noinline, gnu::format(printf, 1, 2)]] std::string Format(const char* format, ...);

// Keeps the first finding of each rule and site. `{}` in the message stands for the buffer's name.
[[gnu::cold, gnu::noinline]] void Find(const char* rule, const std::string& message, Site site,
                                       int32_t buffer = kNoBuffer,
                                       Severity severity = Severity::kError);
// Notes that the kernel took a scalar from memory with these doubts, and may steer by it.
void Steer(Doubt doubt, bool is_integer);
// All that the kernel has steered by. Any scalar that it writes may come from that.
Doubt SteeredDoubt();
// Names something that was run, but could not be checked.
void LeaveUnchecked(const char* what, Site site);

// Ends the launch. The outcome is `finished`, `stopped` (by a finding), `limit`, `cube`, or a
// wish for another run: `values` or `hooks`.
[[noreturn]] void End(const char* outcome);
[[noreturn, gnu::cold, gnu::noinline]] void Stop(const char* rule, const std::string& message,
                                                 Site site, int32_t buffer = kNoBuffer);
// The same, at the innermost line of the kernel's own on the present stack.
[[noreturn]] void StopHere(const char* rule, const std::string& message, bool in_signal);

// Counts work. The limit is in steps and not in time, so that a case ends alike on every machine.
inline void Step(int64_t count = 1) {
  steps += count;
  if (steps > request.step_limit) {
    End("limit");
  }
}

void WatchForSignals();

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_LAUNCH_H_
