#include "runtime/cores.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <bit>
#include <cinttypes>
#include <cstring>
#include <memory>

#include "optiling_kernel/tiling.h"
#include "runtime/global_memory.h"

int64_t block_idx = 0;
int64_t block_num = 1;

namespace optiling_kernel {

Core* running_core = nullptr;
const char* barrier_form = "";

namespace {

using AscendC::HardEvent;

constexpr size_t kStackBytes = size_t{4} << 20;
constexpr int kEventIds = 8;
// More than any chip has. So many can never all wait at once, and each would take memory here.
constexpr size_t kMostWaiting = 256;

// A stack and a UB. A core that has ended hands them on, so most launches need only one.
struct Seat {
  uint8_t* stack = Reserve(kStackBytes, true);
  uint8_t* ub = Reserve(Ub::kMappedBytes + kRepeatBytes, true);
  ucontext_t context{};
  Core core;
  int64_t number = 0;
  bool ended = true;
  Site waits_at = nullptr;
  int64_t waits_for = 0;
};

std::vector<std::unique_ptr<Seat>> seats;
Seat* running = nullptr;
ucontext_t scheduler;
uint8_t* const* entry_arguments = nullptr;

std::string EventName(HardEvent event, int32_t id) {
  static constexpr const char* kPipes[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX"};
  const auto code = static_cast<int>(event);
  return Format("%s_%s, id %d", kPipes[code / 8], kPipes[code % 8], id);
}

void RequireEventsSettled(const Core& core) {
  for (const auto& [key, count] : core.events) {
    const std::string name = EventName(key.first, key.second);
    if (count.sets_less_waits < 0) {
      Find("event-misuse", "WaitFlag(" + name + ") has no SetFlag, so it never returns",
           count.last);
    } else if (count.sets_less_waits > 0) {
      Find("event-misuse", "SetFlag(" + name + ") has no WaitFlag, which can hang a later kernel",
           count.last, kNoBuffer, Severity::kWarning);
    }
  }
}

void RunToEnd() {
  Enter(entry_arguments);
  RequireEventsSettled(running->core);
  running->core.recorder.Flush(running->number);
  running->ended = true;
}

void Resume(Seat& seat) {
  running = &seat;
  running_core = &seat.core;
  block_idx = seat.number;
  swapcontext(&scheduler, &seat.context);
}

Seat& Start(int64_t number) {
  if (seats.empty() || !seats.back()->ended) {
    seats.push_back(std::make_unique<Seat>());
    mprotect(seats.back()->stack, 1, PROT_NONE);
  }
  Seat& seat = *seats.back();
  seat.core = Core{};
  seat.core.ub.memory = seat.ub;
  seat.number = number;
  seat.ended = false;
  if (request.with_values != 0) {
    std::memset(seat.ub, static_cast<int>(request.poison), request.ub_bytes);
  }
  getcontext(&seat.context);
  seat.context.uc_stack = {seat.stack, 0, kStackBytes};
  seat.context.uc_link = &scheduler;
  makecontext(&seat.context, RunToEnd, 0);
  Resume(seat);
  return seat;
}

std::vector<Seat*> Waiting() {
  std::vector<Seat*> waiting;
  for (const auto& seat : seats) {
    if (!seat->ended) {
      waiting.push_back(seat.get());
    }
  }
  return waiting;
}

}  // namespace

Core& IdleCore() {
  static Core idle;
  return idle;
}

void RunCores(uint8_t* const* arguments) {
  entry_arguments = arguments;
  block_num = request.block_dim;
  // The last core goes first: if the launch cannot be finished, it has the most to show.
  int64_t one_that_ended = -1;
  for (int64_t turn = 0; turn < block_num; ++turn) {
    const Seat& seat = Start((turn + block_num - 1) % block_num);
    one_that_ended = seat.ended ? seat.number : one_that_ended;
    if (seats.size() > kMostWaiting) {
      End("stopped");
    }
  }
  for (auto waiting = Waiting(); !waiting.empty(); waiting = Waiting()) {
    const Seat& first = *waiting.front();
    if (static_cast<int64_t>(waiting.size()) < first.waits_for) {
      block_idx = first.number;
      const std::string cause = one_that_ended < 0
                                    ? Format("only %" PRId64 " are launched", block_num)
                                    : Format("core %" PRId64 " has ended", one_that_ended);
      Stop("deadlock",
           Format("SyncAll waits for %" PRId64 " cores, but %s", first.waits_for, cause.c_str()),
           first.waits_at);
    }
    for (Seat* seat : waiting) {
      ++seat->core.phase;
      Resume(*seat);
      one_that_ended = seat->ended ? seat->number : one_that_ended;
    }
  }
}

void FlushCores() {
  for (Seat* seat : Waiting()) {
    seat->core.recorder.Flush(seat->number);
  }
}

void Barrier(const void* flags, bool software, int32_t cores, Site site) {
  Step();
  barrier_form = software ? "software" : "hardware";
  running->waits_at = site;
  running->waits_for = cores > 0 ? cores : block_num;
  if (software) {
    RequireBarrierFlags(flags, running->waits_for * kBlockBytes, site);
  }
  swapcontext(&running->context, &scheduler);
}

void SetEvent(HardEvent event, int32_t id, Site site) {
  Step();
  EventCount& count = CurrentCore().events[{event, id}];
  count = {count.sets_less_waits + 1, site};
  if (id < 0 || id >= kEventIds) {
    Find("event-misuse",
         Format("SetFlag(%s): the ids are 0 to %d", EventName(event, id).c_str(), kEventIds - 1),
         site);
  }
}

void WaitEvent(HardEvent event, int32_t id, Site site) {
  Step();
  EventCount& count = CurrentCore().events[{event, id}];
  count = {count.sets_less_waits - 1, count.sets_less_waits > 0 ? count.last : site};
  // Another pipe may wait for a flag that the scalar pipe has yet to issue. That one cannot.
  if (count.sets_less_waits < 0 && static_cast<int>(event) % 8 == PIPE_S) {
    Stop("event-misuse",
         "WaitFlag(" + EventName(event, id) + ") has no SetFlag before it, so it never returns",
         site);
  }
}

int8_t FreeEventId(HardEvent event, bool take, Site site) {
  uint8_t& taken = CurrentCore().taken_event_ids[event];
  const int id = std::countr_one(taken);
  if (id == kEventIds) {
    Stop("event-misuse",
         Format("all %d event ids are taken; ReleaseEventID gives one back", kEventIds), site);
  }
  taken |= take ? 1U << id : 0;
  return static_cast<int8_t>(id);
}

void ReleaseEventId(HardEvent event, int32_t id) {
  CurrentCore().taken_event_ids[event] &= ~(1U << (id % kEventIds));
}

uint32_t UbBytes() { return static_cast<uint32_t>(request.ub_bytes); }

}  // namespace optiling_kernel
