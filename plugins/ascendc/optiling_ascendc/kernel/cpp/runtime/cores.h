// The cores. Each is a coroutine with a UB of its own, which runs up to a barrier or to its end.
#ifndef OPTILING_KERNEL_RUNTIME_CORES_H_
#define OPTILING_KERNEL_RUNTIME_CORES_H_

#include <map>
#include <optional>

#include "optiling_kernel/copies.h"
#include "optiling_kernel/system.h"
#include "runtime/buffers.h"
#include "runtime/families.h"

namespace optiling_kernel {

// The registers that change what later instructions do.
struct Modes {
  uint64_t mask[2] = {~uint64_t{0}, ~uint64_t{0}};  // the low word first
  bool mask_counts = false;
  float dequant_scale = 1;
  uint64_t reduction = 0;
  Doubt reduction_doubt = kUncomputed;
  uint64_t padding = 0;
  Atomic atomic = Atomic::kNone;
  Type atomic_type = kFloat32;
  std::optional<AscendC::LoopModeParams> loops[2];  // outwards, inwards
};

struct EventCount {
  int64_t sets_less_waits = 0;
  Site last = nullptr;
};

struct Core {
  int32_t phase = 0;
  Modes modes;
  Ub ub;
  Recorder recorder;
  std::map<std::pair<AscendC::HardEvent, int32_t>, EventCount> events;
  std::map<AscendC::HardEvent, uint8_t> taken_event_ids;
  int64_t copies_without_progress = 0;
};

extern Core* running_core;
Core& IdleCore();

// The one that runs. Before the launch it is an idle one, for a kernel's global objects.
inline Core& CurrentCore() { return running_core != nullptr ? *running_core : IdleCore(); }

extern const char* barrier_form;

void RunCores(uint8_t* const* arguments);
// Hands over what the unfinished cores have recorded.
void FlushCores();

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_CORES_H_
