#include "runtime/launch.h"

#include <execinfo.h>
#include <unistd.h>

#include <cinttypes>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <set>

#include "optiling_kernel/tiling.h"
#include "runtime/buffers.h"
#include "runtime/cores.h"
#include "runtime/families.h"
#include "runtime/global_memory.h"

namespace optiling_kernel {

Request request;
int64_t steps = 0;

namespace {

FILE* reply = nullptr;
std::set<std::pair<const char*, Site>> noted;
std::string findings;
std::string unchecked;
std::string skipped;
Doubt steered = 0;

int64_t AsNumber(Site site) { return reinterpret_cast<intptr_t>(site); }

void AddFinding(const char* rule, const std::string& message, const std::string& sites,
                int32_t buffer, Severity severity) {
  findings += Format(R"(["%s",%d,"%s",%)" PRId64 ",%d,[%s]],", rule, static_cast<int>(severity),
                     message.c_str(), block_idx, buffer, sites.c_str());
}

void Name(std::string& list, const char* what, Site site) {
  if (noted.emplace(what, nullptr).second) {
    list += Format(R"(["%s",%)" PRId64 "],", what, AsNumber(site));
  }
}

void WriteList(const char* name, std::string items) {
  if (!items.empty()) {
    items.pop_back();
  }
  std::fprintf(reply, R"("%s":[%s],)", name, items.c_str());
}

}  // namespace

void ReadBytes(void* into, size_t nbytes) {
  if (std::fread(into, 1, nbytes, stdin) != nbytes) {
    _exit(2);
  }
}

int64_t ReadWord() {
  int64_t word = 0;
  ReadBytes(&word, sizeof(word));
  return word;
}

std::string Format(const char* format, ...) {
  va_list values;
  va_start(values, format);
  char* text = nullptr;
  const int length = vasprintf(&text, format, values);
  va_end(values);
  std::string result(text, length);
  std::free(text);
  return result;
}

void Find(const char* rule, const std::string& message, Site site, int32_t buffer,
          Severity severity) {
  if (noted.emplace(rule, site).second) {
    AddFinding(rule, message, std::to_string(AsNumber(site)), buffer, severity);
  }
}

void Steer(Doubt doubt, bool is_integer) {
  if ((doubt & kUncomputed) != 0) {
    if (request.may_ask_for_values >= (is_integer ? kForIntegers : kForAnyScalar)) {
      End("values");
    }
    doubt |= is_integer ? kInventedIntegers : 0;
    steered |= is_integer ? kUncomputed : 0;
  }
  steered |= doubt & ~kUncomputed;
}

Doubt SteeredDoubt() { return steered; }

void LeaveUnchecked(const char* what, Site site) { Name(unchecked, what, site); }

void Skip(const char* what, Site site) {
  Step();
  Name(skipped, what, site);
  DoubtAllBuffers();
}

void RequireHooks() {
  if (request.with_hooks == 0) {
    End("hooks");
  }
}

void Stop(const char* rule, const std::string& message, Site site, int32_t buffer) {
  AddFinding(rule, message, std::to_string(AsNumber(site)), buffer, Severity::kError);
  End("stopped");
}

void StopHere(const char* rule, const std::string& message, bool in_signal) {
  // This function, the handler and the signal's own frame come before the interrupted code.
  constexpr int kInterrupted = 3;
  void* frames[64];
  const int count = backtrace(frames, std::size(frames));
  std::string sites = "0";
  for (int at = 1; at < count; ++at) {
    // A site is read as a return address, which lies just after its instruction.
    sites += Format(",%" PRId64, AsNumber(frames[at]) + (in_signal && at == kInterrupted ? 1 : 0));
  }
  AddFinding(rule, message, sites, kNoBuffer, Severity::kError);
  End("stopped");
}

void End(const char* outcome) {
  std::signal(SIGPROF, SIG_IGN);
  FlushCores();
  std::fputc('{', reply);
  WriteList("families", FamiliesAsJson());
  WriteList("shapes", ShapesAsJson());
  WriteList("buffers", BuffersAsJson());
  WriteList("uses", UsesAsJson());
  WriteList("rounded_down", RoundedDownAsJson());
  WriteList("findings", findings);
  WriteList("skipped", skipped);
  WriteList("unchecked", unchecked);
  std::fprintf(reply,
               R"("outcome":"%s","steered":%d,"ub_touched":%)" PRId64 R"(,"barrier":"%s"})"
               "\n",
               outcome, steered, ub_touched, barrier_form);
  WriteOutputs(reply);
  std::fflush(reply);
  _exit(0);
}

uint64_t Key() { return request.key; }

void CompareField(const char* name, const Member& kernels, const Member& hosts, Site site) {
  if (kernels != hosts) {
    const auto describe = [](const Member& member) {
      return Format("%zu bytes of %s at offset %zu", member.nbytes,
                    member.is_float ? "float" : "integer", member.offset);
    };
    Stop("layout-mismatch",
         Format("the kernel reads %s as %s, but the tiler writes %s", name,
                describe(kernels).c_str(), describe(hosts).c_str()),
         site);
  }
}

}  // namespace optiling_kernel

int main() {
  namespace kernel = optiling_kernel;
  // What the kernel prints must not mix with the reply.
  kernel::reply = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  kernel::ReadBytes(&kernel::request, sizeof(kernel::request));
  const std::vector<uint8_t*> arguments = kernel::ReadOperands();
  kernel::WatchForSignals();
  kernel::RunCores(arguments.data());
  kernel::End("finished");
}
