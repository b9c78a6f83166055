#include "machine/memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "machine/machine.h"

namespace optiling_kernel {
namespace {

// No system has larger pages.
constexpr int64_t kPageBytes = 1 << 16;
// A file is mapped fastest where its huge pages meet those of memory.
constexpr int64_t kHugePageBytes = 1 << 21;
constexpr int64_t kWidestMargin = int64_t{1} << 37;
constexpr int64_t kNarrowestMargin = int64_t{1} << 24;
constexpr int64_t kAllMargins = int64_t{1} << 44;
// Inputs this small hold scalars and shapes, so their values are kept in any case.
constexpr int64_t kSmallInputBytes = 4096;
constexpr int64_t kMostWorkspaceWithConstants = 1 << 28;
// Kernels narrow an address in the UB to 32 bits, so each window starts at a multiple of 2^32.
constexpr uint64_t kWindowPitch = uint64_t{1} << 32;
constexpr uint64_t kFirstWindow = uint64_t{1} << 44;
// Buffers take turns in them. A core has at most 64 at once.
constexpr size_t kWindows = 128;

int64_t WholePages(int64_t nbytes) { return CeilDiv(nbytes, kPageBytes) * kPageBytes; }

void MapFile(uint8_t* start, int64_t nbytes, int file, int64_t offset, int flags) {
  if (start == nullptr || (nbytes > 0 && mmap(start, nbytes, PROT_READ | PROT_WRITE,
                                              MAP_FIXED | flags, file, offset) == MAP_FAILED)) {
    End(Outcome::kNoRoom);
  }
}

bool KeepsValues(const RegionPlan& plan, Values values) {
  if (plan.role == Role::kWorkspace || plan.role == Role::kSystemWorkspace) {
    return values != Values::kNone &&
           (values == Values::kAll || plan.nbytes <= kMostWorkspaceWithConstants);
  }
  return values == Values::kAll || plan.file_offset >= 0 ||
         (plan.starts_written && plan.nbytes <= kSmallInputBytes);
}

}  // namespace

Provenance Memory::ProvenanceOf(const Extent& extent) const {
  Provenance all;
  provenance.ForEach(extent.first, extent.stop,
                     [&](int64_t first, int64_t stop, const Provenance& part) {
                       all.doubt |= part.doubt;
                       if (first == extent.first && stop == extent.stop) {
                         all.constant = part.constant;
                       }
                     });
  return all;
}

Mapping::Mapping(size_t nbytes, bool accessible, void* wanted) : nbytes_(nbytes) {
  void* start = mmap(wanted, nbytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  start_ = start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
}

Mapping& Mapping::operator=(Mapping&& other) noexcept {
  std::swap(start_, other.start_);
  std::swap(nbytes_, other.nbytes_);
  return *this;
}

Mapping::~Mapping() {
  if (start_ != nullptr) {
    munmap(start_, nbytes_);
  }
}

void Region::Read(int64_t first, int64_t count, uint8_t* into) const {
  const int64_t low = std::clamp<int64_t>(-first, 0, count);
  const int64_t high = std::clamp(nbytes - first, low, count);
  std::memset(into, machine->launch.poison, low);
  std::memset(into + high, machine->launch.poison, count - high);
  if (data != nullptr && high > low) {
    std::memcpy(into + low, data + first + low, high - low);
    return;
  }
  for (int64_t at = low; at < high; ++at) {
    into[at] = static_cast<uint8_t>(plan->pattern >> 8 * ((first + at) & 7));
  }
}

void Region::Write(int64_t first, int64_t count, const uint8_t* from) const {
  const int64_t low = std::clamp<int64_t>(-first, 0, count);
  const int64_t high = std::clamp(nbytes - first, low, count);
  if (data != nullptr && high > low) {
    std::memcpy(data + first + low, from + low, high - low);
  }
}

int64_t GlobalMemory::ReserveShared(const Launch& launch) {
  int64_t count = 0;
  int64_t total = kPageBytes;
  for (const RegionPlan& plan : launch.regions) {
    count += plan.address == 0 ? 1 : 0;
    total += plan.address == 0 ? WholePages(plan.nbytes) : 0;
  }
  // Where address space is limited, as by `ulimit -v`, narrower margins must do.
  int64_t margin = WholePages(std::min(kWidestMargin, kAllMargins / (count + 1)));
  while ((shared_ = Mapping(total + 2 * count * margin, launch.has_hooks)).start() == nullptr) {
    if (margin <= kNarrowestMargin) {
      End(Outcome::kNoRoom);
    }
    margin = WholePages(margin / 4);
  }
  return margin;
}

void GlobalMemory::Map(const Launch& launch) {
  program_.space = Space::kProgram;
  program_.start = program_.data = reinterpret_cast<uint8_t*>(machine->image.whole.data());
  program_.nbytes = std::ssize(machine->image.whole);
  const int64_t shared_margin = ReserveShared(launch);
  uint8_t* next = shared_.start();
  for (const RegionPlan& plan : launch.regions) {
    const int64_t margin = plan.address != 0 ? plan.margin : shared_margin;
    const int64_t width = WholePages(plan.nbytes) + 2 * margin;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the host has chosen the address
    auto* first = plan.address != 0 ? reinterpret_cast<uint8_t*>(plan.address - margin) : next;
    if (plan.address == 0) {
      next += width;
    } else if (own_.emplace_back(width, launch.has_hooks, first).start() != first) {
      End(Outcome::kNoRoom);
    }
    Region& region = regions.emplace_back();
    region.space = Space::kGlobal;
    region.nbytes = plan.nbytes;
    region.id = static_cast<int32_t>(regions.size() - 1);
    region.plan = &plan;
    region.start = first + margin;
    region.provenance.Assign(0, plan.nbytes, {plan.doubt, {}});
    windows_.push_back({first, first + width, region.id});
  }
  std::sort(windows_.begin(), windows_.end(),
            [](const Window& one, const Window& other) { return one.first < other.first; });
  for (Region& region : regions) {
    LoadValues(region, launch);
  }
  for (const Region& region : regions) {
    for (const auto& [offset, target] : region.plan->pointers) {
      uintptr_t address = 0;
      std::memcpy(&address, region.data + offset, sizeof address);
      address += reinterpret_cast<uintptr_t>(regions[target].start);
      std::memcpy(region.data + offset, &address, sizeof address);
    }
  }
}

void GlobalMemory::LoadValues(Region& region, const Launch& launch) {
  const RegionPlan& plan = *region.plan;
  if (plan.role == Role::kArgument) {
    // It is open to raw reads, and ends where its pages do, so that a read past it faults.
    mprotect(region.start, WholePages(plan.nbytes), PROT_READ | PROT_WRITE);
    region.data = region.start += WholePages(plan.nbytes) - CeilDiv(plan.nbytes, 8) * 8;
    plan.bytes.copy(reinterpret_cast<char*>(region.data), plan.bytes.size());
    return;
  }
  if (!KeepsValues(plan, launch.values)) {
    return;
  }
  region.data = region.start;
  if (!launch.has_hooks) {
    // A small region on a huge page of its own could take all of that page.
    const int64_t step = plan.nbytes < kHugePageBytes ? 1 : kHugePageBytes;
    uint8_t* room = own_.emplace_back(plan.nbytes + kPageBytes + step, true).start();
    region.data = room + -reinterpret_cast<uintptr_t>(room) % step;
  }
  if (plan.file_offset >= 0) {
    const bool shared = plan.role == Role::kOutput;
    MapFile(region.data, plan.nbytes, launch.file, plan.file_offset,
            shared ? MAP_SHARED : MAP_PRIVATE);
  } else if (region.data == nullptr) {
    End(Outcome::kNoRoom);
  }
  if (!plan.is_given && plan.pattern != 0) {
    std::fill_n(reinterpret_cast<uint64_t*>(region.data), CeilDiv(plan.nbytes, 8), plan.pattern);
  }
  for (const Extent& extent : plan.unwritten) {
    std::fill(region.data + extent.first, region.data + extent.stop, launch.poison);
  }
}

Region* GlobalMemory::RegionAt(const void* address) {
  const auto ends_after = [](const void* sought, const Window& each) { return sought < each.stop; };
  const auto window = std::upper_bound(windows_.begin(), windows_.end(), address, ends_after);
  return window != windows_.end() && window->first <= address ? &regions[window->region] : nullptr;
}

Region* GlobalMemory::MemoryAt(const void* address) {
  const bool in_program = address >= program_.start && address < program_.start + program_.nbytes;
  return in_program ? &program_ : RegionAt(address);
}

Region* GlobalMemory::WithRole(Role role) {
  const auto found = std::find_if(regions.rbegin(), regions.rend(),
                                  [role](const Region& each) { return each.plan->role == role; });
  return found != regions.rend() ? &*found : nullptr;
}

bool GlobalMemory::IsOfHost(const void* address) const {
  const auto* byte = static_cast<const char*>(address);
  const char* page = byte - reinterpret_cast<uintptr_t>(address) % getpagesize();
  const bool is_mapped = msync(const_cast<char*>(page), 1, MS_ASYNC) == 0;
  return is_mapped && regions.front().plan->address != 0;
}

bool GlobalMemory::IsNearNull(const void* address) {
  return reinterpret_cast<uintptr_t>(address) < kWidestMargin;
}

// The system call is older than the C library's function for it.
LocalMemory::LocalMemory(Space space)
    : Memory{space, kMappedBytes},
      file_(static_cast<int>(syscall(SYS_memfd_create, "local memory", 0))),
      mapping_(kMappedBytes, false) {
  data = ftruncate(file_, kMappedBytes) == 0 ? mapping_.start() : nullptr;
  MapFile(data, kMappedBytes, file_, 0, MAP_SHARED);
}

CubeMemory::CubeMemory(Space space) : Memory{space, LocalMemory::kMappedBytes} {
  data = mapping.start();
  if (data == nullptr) {
    End(Outcome::kNoRoom);
  }
}

LocalMemory::~LocalMemory() { close(file_); }

uint64_t LocalMemory::HostAddress(const Pointer& pointer) {
  const size_t turn = static_cast<size_t>(pointer.slot) % kWindows;
  windows_.resize(std::max(windows_.size(), turn + 1));
  Window& window = windows_[turn];
  if (window.origin == 0) {
    window.origin = kFirstWindow + machine->local_windows++ * kWindowPitch;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is chosen by its bits
    auto* origin = reinterpret_cast<uint8_t*>(window.origin);
    if (machine->launch.has_hooks) {
      window.mapping = Mapping(3 * kMappedBytes, true, origin - kMappedBytes);
      const bool as_wanted = window.mapping.start() == origin - kMappedBytes;
      MapFile(as_wanted ? origin : nullptr, kMappedBytes, file_, 0, MAP_SHARED);
    }
  }
  window.slot = pointer.slot;
  return window.origin + pointer.address;
}

std::optional<LocalMemory::Pointer> LocalMemory::PointerAt(uint64_t host_address) const {
  const uint64_t origin = (host_address + kWindowPitch / 2) / kWindowPitch * kWindowPitch;
  for (const Window& window : windows_) {
    if (window.origin == origin && origin != 0) {
      return Pointer{window.slot, static_cast<int64_t>(host_address - origin)};
    }
  }
  return std::nullopt;
}

}  // namespace optiling_kernel
