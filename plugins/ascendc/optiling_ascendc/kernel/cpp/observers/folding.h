// Folding copies into families as they are made, so that memory does not grow with the tensor.
#ifndef OPTILING_KERNEL_OBSERVERS_FOLDING_H_
#define OPTILING_KERNEL_OBSERVERS_FOLDING_H_

#include <array>
#include <unordered_map>
#include <vector>

#include "machine/footprint.h"

namespace optiling_kernel {

// Copies at `first` plus any sum of the loops' pitches. The innermost loop comes first.
struct Box {
  static constexpr int kDepth = 4;
  int64_t first = 0;
  std::array<Loop, kDepth> loops{};
};

// The places of one core's copies that are otherwise alike.
class Folder {
 public:
  // Returns how many boxes it has closed.
  int64_t Add(int64_t first) {
    Run& run = runs_[0];
    if (run.loop.count > 1 && first == run.box.first + run.loop.count * run.loop.pitch) {
      ++run.loop.count;
      return 0;
    }
    const size_t before = closed_.size();
    Push(0, {first});
    return static_cast<int64_t>(closed_.size() - before);
  }

  const std::vector<Box>& Finish();

 private:
  // Equal boxes at equal distances.
  struct Run {
    Box box;
    Loop loop{};
  };

  void Push(int level, const Box& box);
  void Close(int level);
  void Unpair(Box box, int level);

  std::array<Run, Box::kDepth> runs_{};
  std::vector<Box> closed_;
};

// Any two copies are at some distance. Only from three on is that a pattern.
inline constexpr int64_t kLeastRun = 3;

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_OBSERVERS_FOLDING_H_
