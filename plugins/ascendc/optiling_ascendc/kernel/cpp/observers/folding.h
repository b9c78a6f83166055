// Folding copies into families as they are made, so that memory does not grow with the tensor.
#ifndef OPTILING_KERNEL_RUNTIME_FAMILIES_H_
#define OPTILING_KERNEL_RUNTIME_FAMILIES_H_

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/launch.h"

namespace optiling_kernel {

struct Loop {
  int64_t count = 0;
  int64_t stride = 0;
  auto operator<=>(const Loop&) const = default;
};

// In the order of `_KINDS` in reply.py.
enum class Kind : uint8_t { kBlocks, kExact, kCompact, kAxes, kFill, kScalar };

// All that the copies of a family share. Without the site, interleaved streams would not fold.
struct Shape {
  Site site = nullptr;
  int32_t region = 0;
  int32_t buffer = kNoBuffer;
  int32_t phase = 0;
  Kind kind = Kind::kScalar;
  bool writes = false;
  uint8_t atomic = 0;
  int64_t length = 0;
  Loop bursts{1, 0};
  int64_t ub_pitch = 0;
  std::array<Loop, 4> own_loops{};  // of a copy with more than two dimensions, innermost first
  bool operator==(const Shape&) const = default;
};

// Copies at `first` plus any sum of the loops' strides. The innermost loop comes first.
struct Box {
  static constexpr int kDepth = 4;
  int64_t first = 0;
  std::array<Loop, kDepth> loops{};
};

// The copies of one core.
class Recorder {
 public:
  // `ub_offset` is where the copy lies in its buffer if that is a bad place, and otherwise 0.
  // Returns whether the copy is at another address than the last of its shape.
  bool Record(const Shape& shape, int64_t first, int64_t ub_offset);
  void Flush(int64_t core);

 private:
  // Equal boxes at equal distances.
  struct Run {
    Box box;
    Loop loop;
  };
  struct Stream {
    Shape shape;
    int32_t id = 0;
    int64_t last = -1;
    std::array<Run, Box::kDepth> runs{};
    std::vector<Box> closed;
  };

  Stream& StreamOf(const Shape& shape);
  static void Push(Stream& stream, int level, const Box& box);
  static void Close(Stream& stream, int level);

  std::unordered_map<int32_t, Stream> streams_;
  std::array<Stream*, 64> recent_{};
};

std::string ShapesAsJson();
std::string FamiliesAsJson();

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_RUNTIME_FAMILIES_H_
