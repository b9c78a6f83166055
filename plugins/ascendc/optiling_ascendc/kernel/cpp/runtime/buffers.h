// One core's UB: its pools, queues and buffers, and what may touch them.
#ifndef OPTILING_KERNEL_RUNTIME_BUFFERS_H_
#define OPTILING_KERNEL_RUNTIME_BUFFERS_H_

#include <limits>
#include <string>
#include <vector>

#include "optiling_kernel/pipe.h"
#include "runtime/launch.h"

namespace optiling_kernel {

// One copy of a buffer.
struct Slot {
  enum State : uint8_t { kPlain, kFree, kHeld, kQueued };
  int64_t address = 0;
  int64_t nbytes = 0;
  int32_t buffer = kNoBuffer;  // its InitBuffer call, as the reply numbers them
  int32_t queue = kNoId;
  State state = kPlain;
  Doubt doubt = 0;
};

struct Queue {
  int32_t first_slot = 0;
  int32_t copies = 0;
  int32_t depth = 0;
  int32_t next = 0;
  std::vector<Tensor> queued;
};

struct Pool {
  int64_t start = 0;
  int64_t next = 0;
  int64_t stop = std::numeric_limits<int64_t>::max();
};

struct Ub {
  // More than any chip has, so that a kernel which overflows the UB still runs.
  static constexpr int64_t kMappedBytes = 1 << 20;

  uint8_t* memory = nullptr;
  AscendC::TPipe* pipe = nullptr;
  std::vector<Pool> pools{1};
  std::vector<Queue> queues;
  std::vector<Slot> slots;
  Slot whole{0, kMappedBytes};  // for tensors that are placed by address
  size_t first_live_slot = 0;
  Doubt doubt = 0;
  // The Select that has overwritten its scratch, until the kernel writes there again.
  Site scratch_user = nullptr;
};

// One operand's use of the UB: `nbytes` from `skip` bytes after the tensor's start.
struct Use {
  const char* instruction;
  Site site;
  Access access;
  int64_t nbytes;
  int64_t skip = 0;
  bool aligned = true;
  bool judged_as_copy = false;  // then its family tells Python where it lies
  bool rounded_up = false;      // the instruction's count must fill whole repeats
};

extern int64_t ub_touched;

// The tensor's buffer. A tensor without one ends the launch.
Slot& SlotOf(const Tensor& tensor, const char* instruction, Site site);
// Checks and notes a use. Returns the tensor's start, or null if it leaves the mapped memory.
uint8_t* Touch(const Tensor& tensor, const Use& use);
// Whether a use leaves its buffer, or starts off a block where it may not.
bool IsMisplaced(const Slot& slot, int64_t address, const Use& use);
Doubt DoubtOf(const Tensor& tensor);
void AddDoubt(const Tensor& tensor, Doubt doubt);
void DoubtAllBuffers();
// `overwrites` is false where it is only known that the instruction may use the scratch.
void UseFixedScratch(const Tensor& dst, const char* instruction, bool overwrites, Site site);
// The tensor that starts at an address from GetPhyAddr.
Tensor TensorAt(uint64_t host_address, Type element);
void NoteRawAccess(const void* address, int64_t nbytes, Access access, Site site);

std::string BuffersAsJson();
std::string UsesAsJson();

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_BUFFERS_H_
