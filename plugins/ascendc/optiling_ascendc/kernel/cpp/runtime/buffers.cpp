#include "runtime/buffers.h"

#include <algorithm>
#include <cinttypes>
#include <set>

#include "runtime/cores.h"

namespace optiling_kernel {

int64_t ub_touched = 0;

namespace {

// Only the uses that a rule may object to are kept, and of those the first at each site.
std::string uses;
std::set<std::tuple<Site, int32_t, bool>> kept_uses;

void KeepUse(const Slot& slot, int64_t address, const Use& use, bool scratch) {
  if (kept_uses.emplace(use.site, slot.buffer, scratch).second) {
    uses += Format("[%" PRIdPTR ",%d,%" PRId64 ",%" PRId64 R"(,"%s",%)" PRId64 ",%d,%d],",
                   reinterpret_cast<intptr_t>(use.site), slot.buffer, address - slot.address,
                   use.nbytes, use.instruction, block_idx, static_cast<int>(scratch),
                   static_cast<int>(use.aligned));
  }
}

void WatchScratch(Ub& ub, const Slot& slot, int64_t address, const Use& use) {
  if (address > request.scratch_address || address + use.nbytes <= request.scratch_address) {
    return;
  }
  if (use.access == Access::kRead) {
    Find("scratch-clobbered",
         Format("Select overwrites UB byte %" PRId64
                ", its scratch, which lies in {}; %s then reads it",
                request.scratch_address, use.instruction),
         ub.scratch_user, slot.buffer);
  }
  ub.scratch_user = nullptr;
}

// Such a read harms nothing while the lanes past the buffer are not used.
bool OnlyFillsItsRepeat(const Slot& slot, int64_t address, const Use& use) {
  const int64_t excess = address + use.nbytes - slot.address - slot.nbytes;
  return use.rounded_up && use.access == Access::kRead && address >= slot.address &&
         address % kBlockBytes == 0 && excess > 0 && excess < std::min(kRepeatBytes, use.nbytes);
}

}  // namespace

Slot& SlotOf(const Tensor& tensor, const char* instruction, Site site) {
  Ub& ub = CurrentCore().ub;
  if (tensor.slot == Tensor::kPlaced) {
    return ub.whole;
  }
  if (tensor.slot < 0 || tensor.slot >= static_cast<int32_t>(ub.slots.size())) {
    Stop("unbound-tensor",
         Format("%s uses a LocalTensor that was never given a buffer", instruction), site);
  }
  return ub.slots[tensor.slot];
}

bool IsMisplaced(const Slot& slot, int64_t address, const Use& use) {
  return address < slot.address || address + use.nbytes > slot.address + slot.nbytes ||
         (use.aligned && address % kBlockBytes != 0);
}

uint8_t* Touch(const Tensor& tensor, const Use& use) {
  Ub& ub = CurrentCore().ub;
  if (use.nbytes <= 0) {
    return nullptr;
  }
  const Slot& slot = SlotOf(tensor, use.instruction, use.site);
  const int64_t address = tensor.ub_address + use.skip;
  if (OnlyFillsItsRepeat(slot, address, use)) {
    Find("tile-over-buffer", Format("%s reads past {} to fill its last repeat", use.instruction),
         use.site, slot.buffer, Severity::kWarning);
  } else if (!use.judged_as_copy && IsMisplaced(slot, address, use)) {
    KeepUse(slot, address, use, false);
  }
  if (slot.state == Slot::kFree) {
    Find("queue-misuse", Format("%s uses a tensor of {} after FreeTensor", use.instruction),
         use.site, slot.buffer, Severity::kWarning);
  }
  if (ub.scratch_user != nullptr) {
    WatchScratch(ub, slot, address, use);
  }
  // What lies past the buffer is a finding of its own, and says nothing of the UB's size.
  ub_touched = std::max(ub_touched, std::min(address + use.nbytes, slot.address + slot.nbytes));
  return address >= 0 && address + use.nbytes <= Ub::kMappedBytes ? ub.memory + tensor.ub_address
                                                                  : nullptr;
}

Doubt DoubtOf(const Tensor& tensor) {
  const Ub& ub = CurrentCore().ub;
  return ub.doubt | (tensor.slot >= 0 ? ub.slots[tensor.slot] : ub.whole).doubt;
}

void AddDoubt(const Tensor& tensor, Doubt doubt) {
  Ub& ub = CurrentCore().ub;
  (tensor.slot >= 0 ? ub.slots[tensor.slot] : ub.whole).doubt |= doubt;
}

void DoubtAllBuffers() { CurrentCore().ub.doubt |= kUncomputed; }

void UseFixedScratch(const Tensor& dst, const char* instruction, bool overwrites, Site site) {
  Ub& ub = CurrentCore().ub;
  if (request.scratch_address != 0 && ub.pools[kWholeUb].next > request.scratch_address) {
    const Slot& slot = SlotOf(dst, instruction, site);
    KeepUse(slot, slot.address, {instruction, site, Access::kWrite, 0}, true);
    ub.scratch_user = overwrites ? site : ub.scratch_user;
  }
}

void* LocalElement(const Tensor& tensor, uint32_t index, Access access, Site site) {
  Step();
  const int64_t nbytes = CeilDiv(tensor.element.bits, 8);
  const int64_t skip = static_cast<int32_t>(int64_t{index} * tensor.element.bits / 8);
  uint8_t* start = Touch(tensor, {access == Access::kWrite ? "SetValue" : "GetValue", site, access,
                                  nbytes, skip, false});
  if (tensor.element.bits < 8) {
    Skip("a scalar access to a type narrower than a byte", site);
  }
  if (access != Access::kWrite) {
    Steer(DoubtOf(tensor), tensor.element.kind != Type::kFloat);
  }
  if (access != Access::kRead) {
    AddDoubt(tensor, SteeredDoubt());
  }
  static uint8_t nowhere[kRepeatBytes];
  return start != nullptr ? start + skip : nowhere;
}

uint64_t HostAddress(const Tensor& tensor) {
  // Where there is no register code, such an address is for raw loads and stores.
  if (request.arch != 3510) {
    RequireHooks();
  }
  return reinterpret_cast<uint64_t>(CurrentCore().ub.memory) + tensor.ub_address;
}

Tensor TensorAt(uint64_t host_address, Type element) {
  const Ub& ub = CurrentCore().ub;
  const auto address = static_cast<int64_t>(host_address - reinterpret_cast<uint64_t>(ub.memory));
  for (size_t at = ub.slots.size(); at-- > ub.first_live_slot;) {
    const Slot& slot = ub.slots[at];
    if (slot.address <= address && address < slot.address + slot.nbytes) {
      return {address, 0, static_cast<int32_t>(at), element};
    }
  }
  return {address, 0, Tensor::kPlaced, element};
}

void NoteRawAccess(const void* address, int64_t nbytes, Access access, Site site) {
  const uint8_t* memory = CurrentCore().ub.memory;
  if (memory != nullptr && address >= memory && address < memory + Ub::kMappedBytes) {
    const Type unknown{Type::kOpaque, 0, static_cast<uint16_t>(8 * std::min(nbytes, kRepeatBytes))};
    LocalElement(TensorAt(reinterpret_cast<uint64_t>(address), unknown), 0, access, site);
  }
}

std::string UsesAsJson() { return uses; }

}  // namespace optiling_kernel
