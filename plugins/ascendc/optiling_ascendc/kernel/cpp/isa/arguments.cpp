// How a kernel takes its tiling data and its other arguments, and a part of a buffer.
#include <cstring>

#include "api/entry.h"
#include "api/pipe.h"
#include "api/tiling.h"
#include "isa/issue.h"
#include "machine/machine.h"

namespace optiling_kernel {

void ReadTiling(void* dst, const void* src, size_t offset, size_t nbytes, size_t struct_bytes,
                Site site) {
  const Region* region = machine->global.MemoryAt(src);
  if (region == nullptr ||
      (region->space == Space::kGlobal && region->plan->role != Role::kArgument)) {
    Stop("layout-mismatch",
         "the kernel reads its tiling data from another argument: the entry must take the inputs, "
         "the outputs, the workspace and the tiling data",
         site);
  }
  const int64_t first = static_cast<const uint8_t*>(src) - region->start;
  if (const auto wanted = first + static_cast<int64_t>(struct_bytes); wanted > region->nbytes) {
    Stop("layout-mismatch",
         Text("the kernel reads ", wanted, " bytes of tiling data, but the tiler gives ",
              region->nbytes),
         site);
  }
  std::memcpy(dst, static_cast<const uint8_t*>(src) + offset, nbytes);
}

void CompareField(const char* name, const Member& kernels, const Member& hosts, Site site) {
  if (kernels != hosts) {
    const auto describe = [](const Member& member) {
      return Text(static_cast<int64_t>(member.nbytes), " bytes of ",
                  member.is_float ? "float" : "integer", " at offset ",
                  static_cast<int64_t>(member.offset));
    };
    Stop("layout-mismatch",
         Text("the kernel reads ", name, " as ", describe(kernels), ", but the tiler writes ",
              describe(hosts)),
         site);
  }
}

void RequireArgument(const Argument& argument, bool fits, const char* wanted) {
  if (!fits) {
    Stop("layout-mismatch",
         Text("argument ", &argument - machine->arguments.data() + 1, " does not fit its parameter",
              ", which takes ", wanted),
         nullptr);
  }
}

void RequireArguments(size_t wanted, size_t given) {
  if (wanted != given) {
    Stop("layout-mismatch",
         Text("the entry takes ", static_cast<int64_t>(wanted), " arguments, but the launch has ",
              static_cast<int64_t>(given)),
         nullptr);
  }
}

Tensor PartOf(int32_t buffer, int64_t first, int64_t nbytes, Site site) {
  Tensor part = Whole(buffer, site);
  if (part.slot != Tensor::kUnbound && first + nbytes > part.size_in_bytes) {
    // Only a debug build objects, and what the kernel then touches is judged by itself.
    Issue issue(Op::Get_Buffer, site);
    issue.Advise(false, "instruction-limit", "asks for bytes ", first, " to ", first + nbytes,
                 " of a buffer that has ", part.size_in_bytes);
    issue.Emit();
  }
  part.byte_address += first;
  part.size_in_bytes = static_cast<uint32_t>(nbytes);
  return part;
}

}  // namespace optiling_kernel
