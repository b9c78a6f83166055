// Allocating buffers, and the life of a tensor in a queue: free, held, queued, held, free.
#include <algorithm>
#include <cinttypes>
#include <map>
#include <utility>

#include "runtime/buffers.h"
#include "runtime/cores.h"

namespace optiling_kernel {
namespace {

// An InitBuffer call. Equal calls, on any core and in any turn of a loop, are one.
struct Allocation {
  Site site;
  int32_t previous;  // the one before it since the last reset, so that Python can list a stage
  int64_t address;
  int64_t nbytes;
  int32_t copies;
  TPosition position;
  auto operator<=>(const Allocation&) const = default;
};

std::map<Allocation, int32_t> allocation_ids;

int64_t Take(int32_t pool_id, int64_t nbytes, Site site) {
  Pool& pool = CurrentCore().ub.pools[pool_id];
  if (pool.next + nbytes > pool.stop) {
    Find("ub-overflow",
         Format("the buffers of a pool take %" PRId64 " bytes, but it has %" PRId64,
                pool.next + nbytes - pool.start, pool.stop - pool.start),
         site);
  }
  return std::exchange(pool.next, pool.next + nbytes);
}

Queue& QueueOf(int32_t id, const char* method, Site site) {
  Step();
  std::vector<Queue>& queues = CurrentCore().ub.queues;
  if (id < 0 || id >= static_cast<int32_t>(queues.size()) || queues[id].copies == 0) {
    Stop("unbound-tensor", Format("%s on a queue that no InitBuffer has given memory", method),
         site);
  }
  return queues[id];
}

Slot& FirstSlot(const Queue& queue) { return CurrentCore().ub.slots[queue.first_slot]; }

}  // namespace

void OpenPipe(AscendC::TPipe* pipe) {
  CurrentCore().ub.pipe = pipe;
  ResetPool(kWholeUb);
}

AscendC::TPipe* CurrentPipe() {
  // A global pipe was built before any core ran. A pipe has no state here, so any one serves.
  alignas(AscendC::TPipe) static char zeroed[sizeof(AscendC::TPipe)];
  AscendC::TPipe* pipe = CurrentCore().ub.pipe;
  return pipe != nullptr ? pipe : reinterpret_cast<AscendC::TPipe*>(zeroed);
}

int32_t OpenPool(int32_t parent, uint32_t nbytes, int32_t shared_with, Site site) {
  std::vector<Pool>& pools = CurrentCore().ub.pools;
  const int64_t start =
      shared_with == kNoId ? Take(parent, WholeBlocks(nbytes), site) : pools[shared_with].start;
  pools.push_back({start, start, start + WholeBlocks(nbytes)});
  return static_cast<int32_t>(pools.size()) - 1;
}

void ResetPool(int32_t pool) {
  Ub& ub = CurrentCore().ub;
  ub.pools[pool].next = ub.pools[pool].start;
  ub.first_live_slot = ub.slots.size();
}

int32_t OpenQueue(int32_t pool, QueueTraits traits, uint8_t copies, uint32_t nbytes, Site site) {
  Step(copies + 1);
  if (traits.position < TPosition::VECIN || traits.position > TPosition::VECCALC) {
    End("cube");
  }
  Ub& ub = CurrentCore().ub;
  const int64_t each = WholeBlocks(nbytes);
  const int64_t address = Take(pool, each * copies, site);
  const int32_t previous =
      ub.slots.size() > ub.first_live_slot ? ub.slots.back().buffer : kNoBuffer;
  const Allocation allocation{site, previous, address,
                              each, copies,   traits.plain ? TPosition::VECCALC : traits.position};
  const int32_t buffer =
      allocation_ids.try_emplace(allocation, allocation_ids.size()).first->second;
  const auto id = static_cast<int32_t>(ub.queues.size());
  ub.queues.push_back({static_cast<int32_t>(ub.slots.size()), copies, traits.depth, 0, {}});
  for (int copy = 0; copy < copies; ++copy) {
    ub.slots.push_back(
        {address + copy * each, each, buffer, id, traits.plain ? Slot::kPlain : Slot::kFree});
  }
  return id;
}

Tensor Allocate(int32_t id, Site site) {
  Queue& queue = QueueOf(id, "AllocTensor", site);
  for (int32_t tried = 0; tried < queue.copies; ++tried) {
    const int32_t at = queue.first_slot + queue.next;
    Slot& slot = CurrentCore().ub.slots[at];
    queue.next = queue.next + 1 == queue.copies ? 0 : queue.next + 1;
    if (slot.state == Slot::kFree) {
      slot.state = Slot::kHeld;
    } else if (slot.state != Slot::kPlain) {
      continue;
    }
    return {slot.address, static_cast<uint32_t>(slot.nbytes), at, {}};
  }
  Stop("queue-misuse",
       Format("AllocTensor never returns: none of the %d buffers of {} was freed", queue.copies),
       site, FirstSlot(queue).buffer);
}

Tensor Whole(int32_t buffer, Site site) {
  return buffer == kNoId ? Tensor{} : Allocate(buffer, site);
}

void Enqueue(int32_t id, const Tensor& tensor, Site site) {
  Queue& queue = QueueOf(id, "EnQue", site);
  Slot& slot = SlotOf(tensor, "EnQue", site);
  const Slot& own = FirstSlot(queue);
  if (slot.state == Slot::kFree) {
    Find("queue-misuse", "EnQue of a tensor of {} that was freed", site, slot.buffer);
  } else if (slot.state == Slot::kQueued) {
    Find("queue-misuse", "EnQue of a tensor of {} that is in the queue already", site, slot.buffer,
         Severity::kWarning);
  } else if (slot.queue != id && own.state != Slot::kPlain) {
    Find("queue-misuse", "EnQue on {} of a tensor that it did not give out", site, own.buffer,
         Severity::kWarning);
  }
  if (queue.depth > 0 && static_cast<int32_t>(queue.queued.size()) >= queue.depth) {
    Find("queue-misuse", Format("EnQue on {}, which is full: its depth is %d", queue.depth), site,
         own.buffer);
    queue.queued.erase(queue.queued.begin());
  }
  if (slot.state != Slot::kPlain) {
    slot.state = Slot::kQueued;
  }
  if (own.state != Slot::kPlain) {
    // What comes out is the whole buffer, even if a part of it went in.
    queue.queued.push_back(
        tensor.slot < 0
            ? tensor
            : Tensor{slot.address, static_cast<uint32_t>(slot.nbytes), tensor.slot, {}});
  }
}

Tensor Dequeue(int32_t id, Site site) {
  Queue& queue = QueueOf(id, "DeQue", site);
  if (FirstSlot(queue).state == Slot::kPlain) {
    return Allocate(id, site);
  }
  if (queue.queued.empty()) {
    Stop("queue-misuse", "DeQue from {}, which is empty", site, FirstSlot(queue).buffer);
  }
  const Tensor tensor = queue.queued.front();
  queue.queued.erase(queue.queued.begin());
  Slot& slot = SlotOf(tensor, "DeQue", site);
  slot.state = slot.state == Slot::kQueued ? Slot::kHeld : slot.state;
  return tensor;
}

void Free(int32_t id, const Tensor& tensor, Site site) {
  const Slot& own = FirstSlot(QueueOf(id, "FreeTensor", site));
  if (own.state == Slot::kPlain) {
    return;
  }
  Slot& slot = SlotOf(tensor, "FreeTensor", site);
  if (slot.state == Slot::kFree) {
    Find("queue-misuse", "a tensor of {} is freed twice", site, slot.buffer, Severity::kWarning);
  } else if (slot.queue != id) {
    Find("queue-misuse", "{} frees a tensor that it did not give out", site, own.buffer,
         Severity::kWarning);
  }
  slot.state = slot.state == Slot::kPlain ? Slot::kPlain : Slot::kFree;
}

int32_t QueuedCount(int32_t id) {
  return static_cast<int32_t>(QueueOf(id, "a query", nullptr).queued.size());
}

int32_t FreeCount(int32_t id) {
  const Queue& queue = QueueOf(id, "a query", nullptr);
  const Slot* slots = &FirstSlot(queue);
  return static_cast<int32_t>(std::count_if(
      slots, slots + queue.copies, [](const Slot& slot) { return slot.state == Slot::kFree; }));
}

Tensor UnallocatedUb() {
  const int64_t next = CurrentCore().ub.pools[kWholeUb].next;
  const int64_t stop = request.scratch_address != 0 ? request.scratch_address : request.ub_bytes;
  return {next, static_cast<uint32_t>(std::max<int64_t>(stop - next, 0)), Tensor::kPlaced, {}};
}

std::string BuffersAsJson() {
  std::string text;
  for (const auto& [each, id] : allocation_ids) {
    const char* position = each.position == TPosition::VECIN    ? "VECIN"
                           : each.position == TPosition::VECOUT ? "VECOUT"
                                                                : "VECCALC";
    text += Format("[%d,%" PRIdPTR ",%d,%" PRId64 ",%" PRId64 R"(,%d,"%s"],)", id,
                   reinterpret_cast<intptr_t>(each.site), each.previous, each.address, each.nbytes,
                   each.copies, position);
  }
  return text;
}

}  // namespace optiling_kernel
