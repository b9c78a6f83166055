// The pipes of a core, and an enumerator for each row of isa/rows.
#ifndef OPTILING_KERNEL_API_INSTRUCTIONS_H_
#define OPTILING_KERNEL_API_INSTRUCTIONS_H_

#include <stdint.h>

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

namespace optiling_kernel {

enum class Op : uint16_t {
#define OPTILING_INSTRUCTION(name, form, ...) name##_##form,
#define OPTILING_NEWER_INSTRUCTION OPTILING_INSTRUCTION
#include "../isa/rows/all.def"
#undef OPTILING_NEWER_INSTRUCTION
#undef OPTILING_INSTRUCTION
  kCount
};

}  // namespace optiling_kernel

// The rows of 3510's own names declare nothing on the other architectures.
#if __NPU_ARCH__ == 3510
#define OPTILING_IF_NEWER(...) __VA_ARGS__
#else
#define OPTILING_IF_NEWER(...)
#endif

#endif  // OPTILING_KERNEL_API_INSTRUCTIONS_H_
