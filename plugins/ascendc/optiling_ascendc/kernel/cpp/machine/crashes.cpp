// Signals, and the handlers that the compiler's checks call.
#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/debug.h"
#include "machine/machine.h"
#include "machine/text.h"

namespace optiling_kernel {
namespace {

[[noreturn]] void StopHere(const char* rule, const std::string& message,
                           std::vector<Site> sites = Backtrace()) {
  Report({.rule = rule, .message = message, .sites = std::move(sites)});
  End(Outcome::kStopped);
}

[[noreturn]] void FailCheck(const char* rule, const char* in_kernel, const char* on_host) {
  if (machine == nullptr) {
    FailOutsideLaunch(on_host);
  }
  StopHere(rule, in_kernel);
}

// What the compiler's checks say of their place.
struct SourcePlace {
  const char* file;
  uint32_t line;
  uint32_t column;
};
struct IndexCheck {
  SourcePlace place;
  const char* array_type;  // two numbers of 16 bits, and then a name such as `int [4]`

  uint64_t Length() const {
    const char* bracket = std::strchr(array_type + 2 * sizeof(uint16_t), '[');
    return bracket != nullptr ? std::strtoull(bracket + 1, nullptr, 10) : 0;
  }
};

// Whether the place is the right side of a line `to = from.member[at];`. The check itself does not
// tell a read from a write.
bool ReadsAMember(const SourcePlace& place) {
  std::FILE* file = place.file != nullptr ? std::fopen(place.file, "re") : nullptr;
  if (file == nullptr) {
    return false;
  }
  std::string text;
  for (int next = 0, line = 1; (next = std::fgetc(file)) != EOF; line += next == '\n' ? 1 : 0) {
    if (line == static_cast<int>(place.line)) {
      text += static_cast<char>(next);
    }
  }
  std::fclose(file);
  const size_t sign = text.rfind(" = ", place.column - 2);  // columns count from 1
  const size_t end = text.find(';', sign);
  if (end == std::string::npos || end < place.column || text[end - 1] != ']' ||
      text.find('&') < sign) {  // a reference may be written through
    return false;
  }
  const std::string right = text.substr(sign + 3, end - sign - 3);
  const std::string array = right.substr(0, right.find('['));
  const auto is_of_a_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::strchr("_.->", letter) != nullptr;
  };
  return std::ranges::all_of(array, is_of_a_name) && std::ranges::count(right, '[') == 1 &&
         std::ranges::count(array, '-') == std::ranges::count(array, '>') &&
         array.find_first_of(".>") != std::string::npos && !array.starts_with("this->");
}

// The chip has the same struct, so it too reads the members that follow. Warns once for each site.
bool GoesOnPastAMember(const SourcePlace& place, Site site) {
  if (!IsNew("kernel-crash", Severity::kWarning, site, kNoSlot)) {
    return true;
  }
  if (!ReadsAMember(place)) {
    return false;
  }
  std::vector<Site> sites = Backtrace();
  // The first site tells findings apart, so our own frames go.
  if (const auto own = std::ranges::find(sites, site); own != sites.end()) {
    sites.erase(sites.begin(), own);
  }
  Report({.rule = "kernel-crash",
          .severity = Severity::kWarning,
          .message = "a read leaves an array in a struct, and gets the bytes that follow it",
          .sites = std::move(sites)});
  return true;
}

[[gnu::noinline]] void OnCrash(int signal, siginfo_t* info, void*) {
  const void* address = info->si_addr;
  if (machine == nullptr || machine->outcome || machine->core == nullptr) {
    return;  // It is no fault of the kernel's, and comes again with the handler gone.
  }
  if (signal == SIGSEGV && (machine->global.RegionAt(address) != nullptr ||
                            CurrentCore().ub.PointerAt(reinterpret_cast<uint64_t>(address)))) {
    RequireHooks();
  }
  // A site is read as a return address, which lies just after its instruction. `Backtrace`, this
  // handler and the signal's own frame come before the interrupted code.
  constexpr size_t kInterrupted = 3;
  std::vector<Site> sites = Backtrace();
  if (sites.size() > kInterrupted) {
    sites[kInterrupted] = static_cast<const char*>(sites[kInterrupted]) + 1;
  }
  if (signal == SIGFPE) {
    StopHere("no-progress", "the kernel divides by zero", sites);
  }
  const bool near_null = signal == SIGSEGV && GlobalMemory::IsNearNull(address) &&
                         machine->global.MemoryAt(address) == nullptr;
  StopHere(
      "kernel-crash",
      near_null ? "the kernel uses a null pointer" : Text("the kernel dies: ", strsignal(signal)),
      sites);
}

}  // namespace

void WatchForCrashes() {
  // A stack of its own, since the kernel's may have overflowed.
  static std::vector<char> stack(1 << 17);
  const stack_t alternate{stack.data(), 0, stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  action.sa_sigaction = OnCrash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) {
    sigaction(signal, &action, nullptr);
  }
}

void Trapped(Site site) { Stop("kernel-crash", "the kernel calls Trap", site); }

}  // namespace optiling_kernel

extern "C" {

// Only x86 traps on a division by zero, so the compiler checks for it.
void __ubsan_handle_divrem_overflow(void*, void*, void*) {
  optiling_kernel::FailCheck("no-progress", "the kernel divides by zero",
                             "the host divides by zero");
}

void __ubsan_handle_missing_return(void*) {
  const char* what = "a function comes to its end, and returns no value";
  optiling_kernel::FailCheck("kernel-crash", what, what);
}

void __ubsan_handle_out_of_bounds(void* data, void* index) {
  const auto& check = *static_cast<const optiling_kernel::IndexCheck*>(data);
  constexpr uintptr_t kNear = 4;
  if (optiling_kernel::machine != nullptr &&
      reinterpret_cast<uintptr_t>(index) < check.Length() + kNear &&
      optiling_kernel::GoesOnPastAMember(check.place, __builtin_return_address(0))) {
    return;
  }
  const char* what = "an index lies outside its array";
  optiling_kernel::FailCheck("kernel-crash", what, what);
}

}  // extern "C"
