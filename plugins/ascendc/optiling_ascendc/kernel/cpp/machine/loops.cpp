#include "machine/loops.h"

#include <cstring>

#include "machine/machine.h"

// The linker's bounds of the program's code and variables.
extern "C" char __executable_start[], _etext[], __data_start[], _end[];

namespace optiling_kernel {
namespace {

constexpr int64_t kStepsBetweenSamples = 1 << 16;
// A sample in an inner loop is given up after this much, so that it costs little beside the steps.
constexpr int64_t kBytesToCompare = 1 << 16;
constexpr int kLeastComparisons = 16;
// A turn may start with a value that the turn before has fetched, so one proves nothing.
constexpr int kTurnsInVain = 3;

// All that the hook needs, and the only variable that changes while a core repeats itself.
struct Pulse {
  int64_t steps_left = std::numeric_limits<int64_t>::max();
  int64_t steps_given = 0;
  Site watched = nullptr;
  uint8_t* visited = nullptr;
} pulse;

// No call is shorter than a word, so each block has its own.
constexpr size_t kWordBytes = 4;
size_t WordOf(Site site) {
  return static_cast<size_t>(static_cast<const char*>(site) - __executable_start) / kWordBytes;
}

[[gnu::noinline]] void VisitFirst(Site site) {
  pulse.visited[WordOf(site)] = 1;
  Announce(&Listener::OnFirstVisit, site);
}

// Calls `visit` for each stretch of the program's variables.
template <typename Visit>
void ForEachGlobal(Visit visit) {
  const auto* skipped = reinterpret_cast<const char*>(&pulse);
  visit(std::string_view(__data_start, skipped - __data_start));
  visit(std::string_view(skipped + sizeof(pulse), _end - skipped - sizeof(pulse)));
  visit(std::string_view(CoreVariables().data(), CoreVariables().size()));
}

bool IsSameState(const Sample& sample, std::string_view stack) {
  // Memory is not compared, so a loop that both changes it and looks at it may be getting on.
  bool same = (sample.looks == machine->looks || sample.changes == machine->changes) &&
              sample.stack == stack;
  std::string_view rest = sample.globals;
  ForEachGlobal([&](std::string_view part) {
    same = same && rest.substr(0, part.size()) == part;
    rest.remove_prefix(part.size());
  });
  return same;
}

void Watch(Sample& sample) {
  sample.looks = machine->looks;
  sample.changes = machine->changes;
  sample.bytes_to_compare =
      std::max(kBytesToCompare, kLeastComparisons * static_cast<int64_t>(sample.stack.size()));
  pulse.watched = sample.site;
}

void TakeSample(Site site, std::string_view stack) {
  Sample& sample = machine->loops.sample;
  sample.site = site;
  sample.stack = stack;
  sample.globals.clear();
  ForEachGlobal([&](std::string_view part) { sample.globals += part; });
  Watch(sample);
}

void CountSteps() {
  LoopWatch& loops = machine->loops;
  loops.steps += pulse.steps_given - pulse.steps_left;
  if (loops.steps > machine->launch.step_limit) {
    End(Outcome::kLimit);
  }
  const auto sampled =
      static_cast<int64_t>(loops.sample.stack.size() + loops.sample.globals.size());
  pulse.steps_left = pulse.steps_given = std::max(kStepsBetweenSamples, sampled);
}

// The core has come round to its sample. After some turns in vain it waits for another's progress.
void Yield() {
  LoopWatch& loops = machine->loops;
  Sample sample = std::move(loops.sample);
  const auto [at, is_new] = loops.looping.try_emplace(CurrentCore().number);
  Looping& looping = at->second;
  if (is_new) {
    looping = {Backtrace(), 0};
    ++loops.progress;
  }
  if (++looping.turns >= kTurnsInVain) {
    looping.turns = 0;
    pulse.watched = nullptr;
    Block([seen = loops.progress] { return machine->loops.progress != seen; }, "", sample.site);
    loops.waited_at = looping.sites;
  }
  Watch(loops.sample = std::move(sample));
  pulse.steps_given += kStepsBetweenSamples - pulse.steps_left;
  pulse.steps_left = kStepsBetweenSamples;
}

[[gnu::noinline]] void LookAtState(Site site) {
  const Core& core = CurrentCore();
  const auto* low = static_cast<const char*>(__builtin_frame_address(0));
  const auto* high = reinterpret_cast<const char*>(core.stack.start()) + Core::kStackBytes;
  const std::string_view stack(low, high - low);
  Sample& sample = machine->loops.sample;
  if (site == pulse.watched && IsSameState(sample, stack)) {
    Yield();
  } else if (pulse.steps_left < 0) {
    CountSteps();
    NoteProgress();
    TakeSample(site, stack);
  } else if ((sample.bytes_to_compare -= static_cast<int64_t>(stack.size())) < 0) {
    pulse.watched = nullptr;
  }
}

// The registers that the kernel keeps across calls belong to its state, so they go on the stack.
[[gnu::noinline]] void SpillAndLook(Site site) {
  __builtin_unwind_init();
  LookAtState(site);
  asm volatile("");  // so that the call above is not a jump
}

}  // namespace

void StartCountingSteps() {
  machine->loops.visited.resize(WordOf(_etext) + 1);
  pulse = {kStepsBetweenSamples, kStepsBetweenSamples, nullptr, machine->loops.visited.data()};
}

void StopCountingSteps() { pulse = {}; }

void Step(int64_t count) {
  pulse.steps_left -= count;
  // Otherwise the kernel's next basic block counts them, and takes a sample.
  if (pulse.steps_left < -kStepsBetweenSamples) {
    CountSteps();
    pulse.steps_left = pulse.steps_given = 0;
  }
}

void NoteProgress() {
  LoopWatch& loops = machine->loops;
  ++loops.progress;
  pulse.watched = nullptr;
  loops.looping.erase(CurrentCore().number);
}

void StopIfLooping() {
  for (const auto& [core, looping] : machine->loops.looping) {
    Report({.rule = "no-progress",
            .message = "a loop does not end: it comes to the same state again, and no other core "
                       "changes that",
            .sites = looping.sites,
            .core = core});
    End(Outcome::kStopped);
  }
}

}  // namespace optiling_kernel

extern "C" void __sanitizer_cov_trace_pc() {
  using optiling_kernel::pulse;
  const optiling_kernel::Site site = __builtin_return_address(0);
  if (pulse.visited != nullptr && pulse.visited[optiling_kernel::WordOf(site)] == 0) {
    optiling_kernel::VisitFirst(site);
  }
  if (--pulse.steps_left < 0 || site == pulse.watched) {
    optiling_kernel::SpillAndLook(site);
  }
}
