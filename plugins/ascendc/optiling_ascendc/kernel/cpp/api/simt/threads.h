// Starting a core's threads, their numbers, and the barriers and fences between them.
#ifndef OPTILING_KERNEL_API_SIMT_THREADS_H_
#define OPTILING_KERNEL_API_SIMT_THREADS_H_

#include "../system.h"

struct dim3 {
  OPTILING_INLINE constexpr dim3(uint32_t first = 1, uint32_t second = 1, uint32_t third = 1)
      : x(first), y(second), z(third) {}
  uint32_t x, y, z;
};

namespace cce {
using ::dim3;
}  // namespace cce

// Of the thread that runs.
extern dim3 threadIdx;
extern dim3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;
inline constexpr int32_t warpSize = 32;

namespace optiling_kernel {

// Each thread calls `run(body)`.
void RunThreads(const dim3& shape, void (*run)(const void*), const void* body, Site site);
// kernel/dialect.py starts each function of threads with this, for its launch bounds.
void BoundThreads(int64_t most);
void WaitForAllThreads();
void Fence();
// Among the threads of its core.
uint32_t ThreadRank();

template <auto kFunction, typename... Arguments>
void CallInThreads(Site site, const dim3& shape, Arguments&... arguments) {
  const auto body = [&] { kFunction(arguments...); };
  const auto run = [](const void* given) { (*static_cast<decltype(&body)>(given))(); };
  RunThreads(shape, run, &body, site);
}

}  // namespace optiling_kernel

OPTILING_INLINE void asc_syncthreads() { optiling_kernel::WaitForAllThreads(); }
OPTILING_INLINE void __syncthreads() { asc_syncthreads(); }
OPTILING_INLINE void asc_threadfence() { optiling_kernel::Fence(); }
OPTILING_INLINE void asc_threadfence_block() { asc_threadfence(); }
OPTILING_INLINE void __threadfence() { asc_threadfence(); }
inline void asc_nop() {}

namespace AscendC::Simt {

using Dim3 = dim3;

template <int kAxis = 0>
OPTILING_UNHOOKED uint32_t GetThreadIdx() {
  return kAxis == 0 ? threadIdx.x : kAxis == 1 ? threadIdx.y : threadIdx.z;
}
template <int kAxis = 0>
OPTILING_UNHOOKED uint32_t GetThreadNum() {
  return kAxis == 0 ? blockDim.x : kAxis == 1 ? blockDim.y : blockDim.z;
}
OPTILING_UNHOOKED inline uint32_t GetBlockIdx() { return blockIdx.x; }
OPTILING_UNHOOKED inline uint32_t GetBlockNum() { return gridDim.x; }
constexpr int32_t GetWarpSize() { return warpSize; }
OPTILING_INLINE void ThreadBarrier() { asc_syncthreads(); }
OPTILING_INLINE void ThreadFence() { asc_threadfence(); }

}  // namespace AscendC::Simt

#endif  // OPTILING_KERNEL_API_SIMT_THREADS_H_
