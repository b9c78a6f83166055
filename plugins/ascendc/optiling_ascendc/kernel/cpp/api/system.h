// A core's number, the workspace, events between its pipes, and barriers between cores.
#ifndef OPTILING_KERNEL_API_SYSTEM_H_
#define OPTILING_KERNEL_API_SYSTEM_H_

#include "tensors.h"

enum event_t : int32_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};
enum pipe_t : uint8_t {
  PIPE_S,
  PIPE_V,
  PIPE_M,
  PIPE_MTE1,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_ALL,
  PIPE_FIX
};

extern int64_t block_idx;
extern int64_t block_num;

namespace optiling_kernel {
constexpr uint8_t Event(pipe_t from, pipe_t to) { return static_cast<uint8_t>(from * 8 + to); }
}  // namespace optiling_kernel

namespace AscendC {

#define OPTILING_EVENTS_FROM(from)                              \
  from##_S = optiling_kernel::Event(PIPE_##from, PIPE_S),       \
  from##_V = optiling_kernel::Event(PIPE_##from, PIPE_V),       \
  from##_MTE2 = optiling_kernel::Event(PIPE_##from, PIPE_MTE2), \
  from##_MTE3 = optiling_kernel::Event(PIPE_##from, PIPE_MTE3)
enum class HardEvent : uint8_t {
  OPTILING_EVENTS_FROM(S),
  OPTILING_EVENTS_FROM(V),
  OPTILING_EVENTS_FROM(MTE2),
  OPTILING_EVENTS_FROM(MTE3),
  MAX = 63
};
#undef OPTILING_EVENTS_FROM

using TEventID = int8_t;

}  // namespace AscendC

namespace optiling_kernel {

void SetEvent(AscendC::HardEvent event, int32_t id, Site site);
void WaitEvent(AscendC::HardEvent event, int32_t id, Site site);
int8_t FreeEventId(AscendC::HardEvent event, bool take, Site site);
void ReleaseEventId(AscendC::HardEvent event, int32_t id);
// `flags` is the global memory of the software form, and `cores` is 0 for all.
void Barrier(const void* flags, bool software, int32_t cores, Site site);
uint8_t* UserWorkspace();
uint8_t* SystemWorkspace();
uint32_t UbBytes();
[[noreturn]] void Trapped(Site site);

}  // namespace optiling_kernel

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
inline void pipe_barrier(pipe_t) {}
inline void set_flag(pipe_t from, pipe_t to, int32_t id) {
  optiling_kernel::SetEvent(AscendC::HardEvent{optiling_kernel::Event(from, to)}, id,
                            OPTILING_SITE);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id) {
  optiling_kernel::WaitEvent(AscendC::HardEvent{optiling_kernel::Event(from, to)}, id,
                             OPTILING_SITE);
}
inline uint8_t* GetSysWorkSpacePtr() { return optiling_kernel::SystemWorkspace(); }

namespace AscendC {

using ::GetSysWorkSpacePtr;

inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;

inline int64_t GetBlockIdx() { return block_idx; }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
// It moves on at each look, so that a loop that waits for it ends.
inline int64_t GetSystemCycle() {
  static int64_t cycle = 0;
  return cycle += 1 << 20;
}
inline uint32_t GetRuntimeUBSize() { return optiling_kernel::UbBytes(); }
inline void Trap() { optiling_kernel::Trapped(OPTILING_SITE); }

// The entry's workspace is already past the system's part, so the argument does not matter.
inline uint8_t* GetUserWorkspace(const void*) { return optiling_kernel::UserWorkspace(); }
inline void SetSysWorkspace(const void*) {}
inline void SetSysWorkspaceForce(const void*) {}

template <HardEvent kEvent>
void SetFlag(int32_t id) {
  optiling_kernel::SetEvent(kEvent, id, OPTILING_SITE);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id) {
  optiling_kernel::WaitEvent(kEvent, id, OPTILING_SITE);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  static constexpr HardEvent kEvent{optiling_kernel::Event(kFrom, kTo)};
  void SetFlag(TEventID id) { optiling_kernel::SetEvent(kEvent, id, OPTILING_SITE); }
  void WaitFlag(TEventID id) { optiling_kernel::WaitEvent(kEvent, id, OPTILING_SITE); }
};

template <bool = true>
void SyncAll() {
  optiling_kernel::Barrier(nullptr, false, 0, OPTILING_SITE);
}
template <bool = true>
void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, int32_t cores = 0) {
  optiling_kernel::Barrier(flags.GetPhyAddr(), true, cores, OPTILING_SITE);
}

// Each instruction is complete before the next one starts, so these have nothing to do.
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
template <pipe_t>
OPTILING_INLINE void PipeBarrier() {}
template <MemDsbT>
void DataSyncBarrier() {}
template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_ALL, typename Tensor>
void DataCacheCleanAndInvalid(const Tensor&) {}
template <typename... Arguments>
void DataCachePreload(const Arguments&...) {}
inline void ICachePreLoad(int64_t) {}
inline void InitSocState() {}
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

#if __NPU_ARCH__ == 3510
using MutexID = uint8_t;
struct Mutex {
  template <pipe_t>
  static void Lock(MutexID) {}
  template <pipe_t>
  static void Unlock(MutexID) {}
};
inline MutexID AllocMutexID() { return 0; }
inline void ReleaseMutexID(MutexID) {}
#endif

// What a kernel prints is for debugging on the device.
template <typename... Arguments>
void printf(const char*, const Arguments&...) {}
template <typename... Arguments>
void PRINTF(const char*, const Arguments&...) {}
template <typename... Arguments>
void DumpTensor(const Arguments&...) {}
template <typename... Arguments>
void DumpAccChkPoint(const Arguments&...) {}

}  // namespace AscendC

inline constexpr int32_t g_coreType = AscendC::AIV;

#endif  // OPTILING_KERNEL_API_SYSTEM_H_
