// Runs each test in a process of its own, and writes what happens as lines of JSON.
//
// Arguments: the file to write, the time limit of a test in ms and the memory limit in MiB.
#include "optiling_tests/recorder.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

namespace optiling_tests {
namespace {

// Markers fit an int32, as tests keep keys in one, and are far from the keys in use.
constexpr uint64_t kFirstMarker = 0x5A5A0000;
constexpr int64_t kMostValues = 65536;
// A twin ends after this many, or a test that loops over calls would take quadratic time.
constexpr int kAssertionsOfTwin = 64;
// A test that sleeps or waits uses no processor time. This many times the limit stops that too.
constexpr int64_t kWallClockFactor = 4;
// Tests that hang mostly share the cause, and each costs the whole limit.
constexpr int kMostHangs = 2;

int record_file = -1;
int64_t time_limit = 0;
uint64_t call_count = 0;
bool is_twin = false;
int twin_assertions = 0;

auto& TestLists() {
  static std::vector<std::function<std::vector<NamedTest>()>> lists;
  return lists;
}

void Write(std::initializer_list<json::Member> event) {
  std::string line = json::Object(event).text;
  std::replace(line.begin(), line.end(), '\n', ' ');
  line += '\n';
  if (write(record_file, line.data(), line.size()) < 0) _exit(EXIT_FAILURE);
}

// Timers do not pass to a child.
pid_t ForkWithTimers() {
  const pid_t child = fork();
  if (child < 0) _exit(EXIT_FAILURE);
  if (child > 0) return child;
  for (const auto& [timer, factor] :
       {std::pair(ITIMER_PROF, int64_t{1}), std::pair(ITIMER_REAL, kWallClockFactor)}) {
    const int64_t limit = time_limit * factor;
    const itimerval once{{0, 0}, {limit / 1000, limit % 1000 * 1000}};
    setitimer(timer, &once, nullptr);
  }
  return 0;
}

int StatusOf(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

std::vector<int64_t> Extents(const gert::Shape& shape) {
  std::vector<int64_t> extents(shape.GetDimNum());
  for (size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = shape.GetDim(axis);
  return extents;
}

json::Text Describe(const TestTensor& tensor) {
  if (!tensor.shape) return {"null"};
  json::Text bytes{"null"};
  const int64_t elements = tensor.shape->GetStorageShape().GetShapeSize();
  if (tensor.values != nullptr && elements >= 0 && elements <= kMostValues) {
    const auto* first = static_cast<const uint8_t*>(tensor.values);
    const int64_t size = std::max<int64_t>(ge::GetSizeInBytes(elements, tensor.dtype), 0);
    bytes = json::From(std::vector<uint8_t>(first, first + size));
  }
  return json::Object({{"shape", Extents(tensor.shape->GetStorageShape())},
                       {"ori_shape", Extents(tensor.shape->GetOriginShape())},
                       {"dtype", tensor.dtype},
                       {"format", tensor.format},
                       {"ori_format", tensor.origin_format},
                       {"bytes", bytes}});
}

json::Text Describe(const TestOperands& operands) {
  std::vector<json::Text> tensors;
  tensors.reserve(operands.tensors.size());
  for (const TestTensor& tensor : operands.tensors) tensors.push_back(Describe(tensor));
  return json::Object({{"tensors", tensors}, {"counts", operands.counts}});
}

void Record(const TestCall& call, std::optional<bool> is_tiled, std::optional<uint64_t> key) {
  ++call_count;
  if (is_twin) return;
  std::vector<json::Text> attrs;
  attrs.reserve(call.attrs.size());
  for (const AnyValue& attr : call.attrs) attrs.push_back(attr.value);
  Write({{"event", "call"},
         {"op", call.op},
         {"inputs", Describe(call.inputs)},
         {"outputs", Describe(call.outputs)},
         {"attrs", attrs},
         {"chip_names", call.chip_names},
         {"cores", call.cores},
         {"ub_bytes", call.ub_bytes},
         {"is_deterministic", call.is_deterministic},
         {"is_tiled", is_tiled},
         {"key", key}});
}

bool IsMarker(uint64_t value) { return value >= kFirstMarker && value - kFirstMarker < call_count; }

// False if the test was stopped at the time limit.
bool RunTest(const NamedTest& test) {
  Write({{"event", "test"}, {"name", test.name}});
  const pid_t child = ForkWithTimers();
  if (child == 0) {
    test.run();
    _exit(EXIT_SUCCESS);
  }
  const int status = StatusOf(child);
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const bool hung = signal == SIGPROF || signal == SIGALRM;
  if (status != 0) {
    Write(
        {{"event", "death"}, {"hung", hung}, {"signal", signal}, {"status", WEXITSTATUS(status)}});
  }
  return !hung;
}

}  // namespace

void RecordExpecting(const TestCall& call, bool is_tiled, std::optional<uint64_t> key) {
  Record(call, is_tiled, key);
}

bool RecordAndFork(const TestCall& call) {
  Record(call, std::nullopt, std::nullopt);
  if (is_twin) return true;
  const pid_t twin = ForkWithTimers();
  is_twin = twin == 0;
  if (!is_twin) StatusOf(twin);
  return !is_twin;
}

uint64_t KeyMarker() { return kFirstMarker + call_count - 1; }

std::unique_ptr<uint8_t[]> MadeUpData(size_t size) {
  // Tests read whole structs without a look at the size.
  constexpr size_t kLeastBytes = size_t{1} << 16;
  size = std::max(size, kLeastBytes);
  auto bytes = std::make_unique<uint8_t[]>(size);
  for (size_t at = 0; at < size; at += sizeof(uint32_t)) bytes[at] = 1;
  return bytes;
}

void NoteAssertion(int site, bool holds) {
  if (call_count == 0) return;
  Write({{"event", is_twin ? "twin" : "assertion"}, {"site", site}, {"holds", holds}});
  if (is_twin && ++twin_assertions == kAssertionsOfTwin) _exit(EXIT_SUCCESS);
}

void NoteEquality(uint64_t left, uint64_t right) {
  if (is_twin || IsMarker(left) == IsMarker(right)) return;
  if (IsMarker(right)) std::swap(left, right);
  Write({{"event", "key"}, {"call", left - kFirstMarker}, {"key", right}});
}

bool AddTests(std::function<std::vector<NamedTest>()> list) {
  TestLists().push_back(std::move(list));
  return true;
}

}  // namespace optiling_tests

int main(int count, char** arguments) {
  namespace tests = optiling_tests;
  if (count != 4) return EXIT_FAILURE;
  tests::record_file = open(arguments[1], O_WRONLY | O_APPEND);
  tests::time_limit = std::strtoll(arguments[2], nullptr, 10);
  const rlim_t memory_limit = std::strtoull(arguments[3], nullptr, 10) << 20;
  const rlimit memory{memory_limit, memory_limit};
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_AS, &memory);
  setrlimit(RLIMIT_CORE, &no_core_file);

  int hangs = 0;
  for (const auto& list : tests::TestLists()) {
    for (const tests::NamedTest& test : list()) {
      if (test.name.find("DISABLED_") != std::string::npos) continue;
      if (!tests::RunTest(test) && ++hangs == tests::kMostHangs) _exit(EXIT_FAILURE);
    }
  }
  _exit(EXIT_SUCCESS);
}
