// Crashes and endless loops, and the handlers that the compiler's checks and hooks call.
#include <sys/time.h>

#include <csignal>
#include <cstring>

#include "optiling_kernel/system.h"
#include "runtime/buffers.h"
#include "runtime/global_memory.h"
#include "runtime/launch.h"

namespace optiling_kernel {
namespace {

constexpr int64_t kTickMilliseconds = 100;
// Scalar code that touches no tensor for this long has no end.
constexpr int64_t kIdleTicks = 5;

void OnCrash(int signal, siginfo_t* info, void*) {
  if (signal == SIGSEGV && RegionAt(info->si_addr) != nullptr) {
    RequireHooks();
  }
  if (signal == SIGFPE) {
    StopHere("no-progress", "the kernel divides by zero", true);
  }
  const bool near_null = signal == SIGSEGV && IsNearNull(info->si_addr);
  StopHere("kernel-crash",
           near_null ? "the kernel uses a null pointer"
                     : Format("the kernel dies: %s", strsignal(signal)),
           true);
}

void OnTick(int) {
  static int64_t ticks = 0;
  static int64_t idle_ticks = 0;
  static int64_t steps_before = -1;
  idle_ticks = steps == steps_before ? idle_ticks + 1 : 0;
  steps_before = steps;
  if (idle_ticks >= kIdleTicks) {
    StopHere("no-progress", "a loop does not end, and touches no tensor", true);
  }
  if (++ticks * kTickMilliseconds > request.cpu_milliseconds) {
    request.step_limit = 0;  // the next step ends the launch, outside this handler
  }
}

void OnAccess(uintptr_t address, size_t nbytes, Access access, Site site) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the compiler's hooks pass an integer
  const auto* pointer = reinterpret_cast<const void*>(address);
  if (RegionAt(pointer) != nullptr) {
    GlobalElement(pointer, nbytes, access, site);
  } else {
    NoteRawAccess(pointer, static_cast<int64_t>(nbytes), access, site);
  }
}

}  // namespace

void WatchForSignals() {
  // A stack of its own, since the kernel's may have overflowed.
  static char stack[1 << 18];
  const stack_t alternate{stack, 0, sizeof(stack)};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  action.sa_sigaction = OnCrash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPROF, OnTick);
  const itimerval every{{0, kTickMilliseconds * 1000}, {0, kTickMilliseconds * 1000}};
  setitimer(ITIMER_PROF, &every, nullptr);
}

void Trapped(Site site) { Stop("kernel-crash", "the kernel calls Trap", site); }

}  // namespace optiling_kernel

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the compiler calls
// these.
extern "C" {

// Only x86 traps on a division by zero, so the compiler checks for it.
void __ubsan_handle_divrem_overflow(void*, void*, void*) {
  optiling_kernel::StopHere("no-progress", "the kernel divides by zero", false);
}

#define OPTILING_HOOKS(suffix, nbytes, ...)                                                     \
  void __asan_load##suffix##_noabort(uintptr_t address __VA_OPT__(, ) __VA_ARGS__) {            \
    optiling_kernel::OnAccess(address, nbytes, optiling_kernel::Access::kRead, OPTILING_SITE);  \
  }                                                                                             \
  void __asan_store##suffix##_noabort(uintptr_t address __VA_OPT__(, ) __VA_ARGS__) {           \
    optiling_kernel::OnAccess(address, nbytes, optiling_kernel::Access::kWrite, OPTILING_SITE); \
  }
OPTILING_HOOKS(1, 1)
OPTILING_HOOKS(2, 2)
OPTILING_HOOKS(4, 4)
OPTILING_HOOKS(8, 8)
OPTILING_HOOKS(16, 16)
OPTILING_HOOKS(N, size, size_t size)
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char*) {}
void __asan_after_dynamic_init() {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
