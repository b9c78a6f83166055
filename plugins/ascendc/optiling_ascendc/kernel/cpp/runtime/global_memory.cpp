#include "runtime/global_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <map>

#include "optiling_kernel/tiling.h"
#include "runtime/cores.h"

// The linker's bounds of this program, which holds the kernel's constant tables.
extern "C" char __executable_start[], end[];  // NOLINT(bugprone-reserved-identifier)

namespace optiling_kernel {
namespace {

constexpr int64_t kPageBytes = 1 << 16;
constexpr int64_t kWidestMargin = int64_t{1} << 37;
constexpr int64_t kNarrowestMargin = int64_t{1} << 24;
constexpr int64_t kAllMargins = int64_t{1} << 44;
// Inputs this small hold scalars and shapes, so their values are kept in any case.
constexpr int64_t kSmallInputBytes = 4096;
constexpr int64_t kSystemWorkspaceBytes = 16 << 20;
// A launch that is this far out of bounds has shown its fault, and may have no end.
constexpr int64_t kMostStrayCopies = 100'000;
constexpr int64_t kMostCopiesWithoutProgress = 200'000;
constexpr int64_t kMostResidentKilobytes = 400'000;

std::vector<Region> regions;  // by address; the last one is the workspace
int64_t margin = 0;
std::vector<uint8_t> tiling_data;
std::vector<std::vector<uint64_t>> lists;
uint8_t* system_workspace = nullptr;

struct RoundedDown {
  int32_t region;
  int64_t first;
  int64_t nbytes;
  bool writes;
  int64_t core;
};
// For each site, the first few and the latest.
std::map<Site, std::vector<RoundedDown>> rounded_down;

int64_t WholePages(int64_t nbytes) { return CeilDiv(nbytes, kPageBytes) * kPageBytes; }

uint8_t* TryToReserve(size_t nbytes, bool accessible) {
  void* start = mmap(nullptr, nbytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
}

void FillPattern(const Region& region, int64_t offset, int64_t nbytes, uint8_t* into) {
  for (int64_t at = 0; at < nbytes; ++at) {
    into[at] = static_cast<uint8_t>(region.pattern >> 8 * ((offset + at) & 7));
  }
}

void LoadValues(Region& region, int64_t given_bytes) {
  const bool wanted = request.with_values != 0 || given_bytes > 0 ||
                      (region.is_input && region.nbytes <= kSmallInputBytes);
  if (!wanted) {
    return;
  }
  // Without hooks a window must stay closed, so that a raw access is noticed.
  region.data = request.with_hooks != 0 ? region.start : Reserve(region.nbytes + kPageBytes, true);
  if (given_bytes > 0) {
    ReadBytes(region.data, given_bytes);
  } else if (region.pattern != 0) {
    std::fill_n(reinterpret_cast<uint64_t*>(region.data), CeilDiv(region.nbytes, 8),
                region.pattern);
  }
}

void ReadRegions() {
  regions.resize(ReadWord());
  size_t total = 0;
  for (Region& region : regions) {
    region.nbytes = ReadWord();
    total += WholePages(region.nbytes);
  }
  // Where address space is limited, as by `ulimit -v`, narrower margins must do.
  const auto count = static_cast<int64_t>(regions.size());
  margin = WholePages(std::min(kWidestMargin, kAllMargins / count));
  uint8_t* next = nullptr;
  while ((next = TryToReserve(total + 2 * count * margin, request.with_hooks != 0)) == nullptr) {
    if (margin <= kNarrowestMargin) {
      End("memory");
    }
    margin = WholePages(margin / 4);
  }
  for (Region& region : regions) {
    region.id = static_cast<int32_t>(&region - regions.data());
    region.start = next + margin;
    next += WholePages(region.nbytes) + 2 * margin;
    region.pattern = ReadWord();
    region.doubt = static_cast<Doubt>(ReadWord());
    region.is_input = ReadWord() != 0;
    region.is_returned = ReadWord() != 0;
    LoadValues(region, ReadWord());
  }
}

// A list's words come complete, with region numbers in place of the data pointers.
uint8_t* ReadList(int64_t words) {
  std::vector<uint64_t>& list = lists.emplace_back(words);
  ReadBytes(list.data(), words * sizeof(uint64_t));
  for (size_t at = list[0] / sizeof(uint64_t); at < list.size(); ++at) {
    list[at] = reinterpret_cast<uint64_t>(regions[list[at]].start);
  }
  return reinterpret_cast<uint8_t*>(list.data());
}

bool Within(const void* address, const void* start, size_t nbytes) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start) < nbytes;
}

bool IsHostMemory(const void* address) {
  return Within(address, tiling_data.data(), tiling_data.capacity()) ||
         Within(address, system_workspace, kSystemWorkspaceBytes) ||
         Within(address, __executable_start, end - __executable_start) ||
         std::any_of(lists.begin(), lists.end(), [&](const auto& list) {
           return Within(address, list.data(), list.size() * sizeof(uint64_t));
         });
}

void WatchProgress(const Shape& shape, const Region* region, bool moved) {
  int64_t& count = CurrentCore().copies_without_progress;
  const bool polls = !shape.writes && region != nullptr && !region->is_input;
  if (moved) {
    count = 0;
  } else if ((shape.kind != Kind::kScalar || polls) && ++count > kMostCopiesWithoutProgress) {
    if (polls) {
      Skip("waiting for another core through global memory", shape.site);
      End("limit");
    }
    Stop("no-progress",
         Format("a loop has repeated its copies %" PRId64 " times without moving on",
                kMostCopiesWithoutProgress),
         shape.site);
  }
}

// Raw stores are really made, so a huge operand would fill the machine's memory.
void WatchMemory() {
  static int64_t stores = 0;
  rusage usage{};
  if (request.with_values == 0 && ++stores % 4096 == 0 && getrusage(RUSAGE_SELF, &usage) == 0 &&
      usage.ru_minflt * 4 > kMostResidentKilobytes) {
    End("limit");
  }
}

}  // namespace

uint8_t* Reserve(size_t nbytes, bool accessible) {
  uint8_t* start = TryToReserve(nbytes, accessible);
  if (start == nullptr) {
    End("memory");
  }
  return start;
}

std::vector<uint8_t*> ReadOperands() {
  const int64_t tiling_bytes = ReadWord();
  tiling_data.reserve(tiling_bytes + kPageBytes);
  tiling_data.resize(tiling_bytes);
  ReadBytes(tiling_data.data(), tiling_bytes);
  system_workspace = Reserve(kSystemWorkspaceBytes, true);
  ReadRegions();
  std::vector<uint8_t*> arguments(ReadWord());
  for (uint8_t*& argument : arguments) {
    // A region's number, -1 for an absent operand, or a list's length in words, negated.
    const int64_t word = ReadWord();
    argument = word >= 0 ? regions[word].start : word == -1 ? nullptr : ReadList(-word);
  }
  arguments.insert(arguments.end(), {regions.back().start, tiling_data.data()});
  return arguments;
}

void WriteOutputs(FILE* file) {
  for (const Region& region : regions) {
    if (region.is_returned && region.data != nullptr) {
      std::fwrite(region.data, 1, region.nbytes, file);
    }
  }
}

uint8_t* UserWorkspace() { return regions.back().start; }
uint8_t* SystemWorkspace() { return system_workspace; }

Region* RegionAt(const void* address) {
  const auto* byte = static_cast<const uint8_t*>(address);
  if (regions.empty() || byte < regions.front().start - margin ||
      byte >= regions.back().start + regions.back().nbytes + margin) {
    return nullptr;
  }
  const auto before = [](const uint8_t* sought, const Region& region) {
    return sought < region.start - margin;
  };
  return &*std::prev(std::upper_bound(regions.begin(), regions.end(), byte, before));
}

bool IsNearNull(const void* address) {
  return reinterpret_cast<uintptr_t>(address) < kWidestMargin;
}

Place RecordCopy(Shape shape, const void* address, int64_t ub_offset, Doubt written) {
  Step();
  Region* region = RegionAt(address);
  auto* host = static_cast<uint8_t*>(const_cast<void*>(address));
  if (shape.length <= 0 || shape.bursts.count <= 0) {
    WatchProgress(shape, nullptr, false);
    return {nullptr, 0, nullptr};
  }
  if (region == nullptr) {
    const char* verb = shape.writes ? "write" : "read";
    if (!IsHostMemory(address) && IsNearNull(address)) {
      Stop("unbound-tensor",
           Format("a %s uses a GlobalTensor that has no memory: it was never set, or its operand "
                  "is absent",
                  verb),
           shape.site);
    } else if (!IsHostMemory(address)) {
      Stop("out-of-bounds",
           Format("a %s is so far out of bounds that its operand cannot be told", verb),
           shape.site);
    }
    return {nullptr, 0, host};
  }
  Core& core = CurrentCore();
  const int64_t offset = host - region->start;
  shape.region = region->id;
  shape.phase = core.phase;
  WatchProgress(shape, region, core.recorder.Record(shape, offset, ub_offset));
  static int64_t stray_copies = 0;
  if ((offset < 0 || offset > region->nbytes + kPageBytes) && ++stray_copies > kMostStrayCopies) {
    End("stopped");
  }
  if (shape.writes) {
    region->doubt |= written | LaunchDoubt();
  }
  return {region, offset, host};
}

void Place::Read(int64_t skip, int64_t nbytes, uint8_t* into) const {
  if (region == nullptr) {
    std::memcpy(into, host + skip, nbytes);
    return;
  }
  const int64_t first = offset + skip;
  const int64_t low = std::clamp<int64_t>(-first, 0, nbytes);
  const int64_t high = std::clamp(region->nbytes - first, low, nbytes);
  std::memset(into, static_cast<int>(request.poison), low);
  std::memset(into + high, static_cast<int>(request.poison), nbytes - high);
  if (region->data == nullptr) {
    FillPattern(*region, first + low, high - low, into + low);
  } else if (high > low) {
    std::memcpy(into + low, region->data + first + low, high - low);
  }
}

void Place::Write(int64_t skip, int64_t nbytes, const uint8_t* from) const {
  if (region == nullptr) {
    std::memcpy(host + skip, from, nbytes);
    return;
  }
  const int64_t first = offset + skip;
  const int64_t low = std::clamp<int64_t>(-first, 0, nbytes);
  const int64_t high = std::clamp(region->nbytes - first, low, nbytes);
  if (region->data != nullptr && high > low) {
    std::memcpy(region->data + first + low, from + low, high - low);
  }
}

void* GlobalElement(const void* address, uint32_t nbytes, Access access, Site site) {
  const bool writes = access == Access::kWrite;
  const Place place =
      RecordCopy({.site = site, .writes = writes, .length = nbytes}, address, 0, SteeredDoubt());
  const Region* region = place.region;
  if (region == nullptr) {
    return place.host;
  }
  if (!writes) {
    Steer(region->doubt, (region->doubt & kInventedFloats) == 0);
  }
  if (request.with_hooks != 0) {
    WatchMemory();
  }
  if (region->data != nullptr && place.offset >= 0 && place.offset + nbytes <= region->nbytes) {
    return region->data + place.offset;
  }
  static uint8_t element[kRepeatBytes];
  place.Read(0, std::min<int64_t>(nbytes, sizeof(element)), element);
  return element;
}

void NoteRoundedDown(const void* address, int64_t nbytes, bool writes, Site site) {
  constexpr size_t kKept = 8;
  const Region* region = RegionAt(address);
  const int64_t first =
      region != nullptr ? static_cast<const uint8_t*>(address) - region->start : 0;
  std::vector<RoundedDown>& kept = rounded_down[site];
  kept.resize(std::min(kept.size(), kKept));
  kept.push_back({region != nullptr ? region->id : -1, first, nbytes, writes, block_idx});
}

std::string RoundedDownAsJson() {
  std::string text;
  for (const auto& [site, kept] : rounded_down) {
    for (const RoundedDown& each : kept) {
      text += Format("[%" PRIdPTR ",%d,%" PRId64 ",%" PRId64 ",%d,%" PRId64 "],",
                     reinterpret_cast<intptr_t>(site), each.region, each.first, each.nbytes,
                     static_cast<int>(each.writes), each.core);
    }
  }
  return text;
}

void RequireBarrierFlags(const void* address, int64_t nbytes, Site site) {
  const Region* region = RegionAt(address);
  if (region == nullptr && !IsHostMemory(address)) {
    Stop("unbound-tensor", "SyncAll uses a GlobalTensor that has no memory", site);
  }
  if (region == &regions.back()) {
    const int64_t stop = static_cast<const uint8_t*>(address) - region->start + nbytes;
    if (stop > region->nbytes) {
      Find("workspace-too-small",
           Format("SyncAll keeps its flags up to byte %" PRId64
                  " of the workspace, which has %" PRId64 " after the system's part",
                  stop, region->nbytes),
           site);
    }
  }
}

void ReadTiling(void* dst, const void* src, size_t offset, size_t nbytes, size_t struct_bytes,
                Site site) {
  if (src == tiling_data.data() && struct_bytes > tiling_data.size()) {
    Stop("layout-mismatch",
         Format("the kernel reads %zu bytes of tiling data, but the tiler gives %zu", struct_bytes,
                tiling_data.size()),
         site);
  }
  if (!IsHostMemory(src)) {
    Stop("layout-mismatch",
         "the kernel reads its tiling data from another argument: the entry must take the inputs, "
         "the outputs, the workspace and the tiling data",
         site);
  }
  std::memcpy(dst, static_cast<const uint8_t*>(src) + offset, nbytes);
}

}  // namespace optiling_kernel
