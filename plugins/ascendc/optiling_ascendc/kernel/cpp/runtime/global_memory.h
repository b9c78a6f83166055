// Global memory. Each operand has a window of address space far larger than itself, so an address
// names its operand even far out of bounds. A window takes no memory.
#ifndef OPTILING_KERNEL_RUNTIME_GLOBAL_MEMORY_H_
#define OPTILING_KERNEL_RUNTIME_GLOBAL_MEMORY_H_

#include <cstdio>
#include <vector>

#include "runtime/families.h"
#include "runtime/launch.h"

namespace optiling_kernel {

struct Region {
  int32_t id = 0;
  int64_t nbytes = 0;
  uint8_t* start = nullptr;  // what the kernel sees
  uint8_t* data = nullptr;   // the values, if they are kept
  uint64_t pattern = 0;      // what it holds where no values were given
  Doubt doubt = 0;
  bool is_input = false;
  bool is_returned = false;
};

// Where a copy points: into a region, or into plain host memory such as the tiling data.
struct Place {
  Region* region;
  int64_t offset;
  uint8_t* host;

  // Bytes outside the region read as poison, and are not written.
  void Read(int64_t skip, int64_t nbytes, uint8_t* into) const;
  void Write(int64_t skip, int64_t nbytes, const uint8_t* from) const;
  bool HasValues() const { return region == nullptr || region->data != nullptr; }
  Doubt Doubts() const { return region == nullptr ? 0 : region->doubt; }
};

uint8_t* Reserve(size_t nbytes, bool accessible);
// Reads the rest of the request, and returns the entry's arguments.
std::vector<uint8_t*> ReadOperands();
void WriteOutputs(FILE* file);

Region* RegionAt(const void* address);
bool IsNearNull(const void* address);
// Records a copy of this shape. An address that belongs to nothing ends the launch.
Place RecordCopy(Shape shape, const void* address, int64_t ub_offset, Doubt written);
// A block copy leaves out the rest of its last block. Python asks whether another copy moves that.
void NoteRoundedDown(const void* address, int64_t nbytes, bool writes, Site site);
std::string RoundedDownAsJson();
void RequireBarrierFlags(const void* address, int64_t nbytes, Site site);

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_GLOBAL_MEMORY_H_
