#include "observers/folding.h"

#include <utility>

namespace optiling_kernel {

const std::vector<Box>& Folder::Finish() {
  for (int level = 0; level < Box::kDepth; ++level) {
    Close(level);
  }
  return closed_;
}

void Folder::Push(int level, const Box& box) {
  if (level == Box::kDepth) {
    Unpair(box, level - 1);
    return;
  }
  Run& run = runs_[level];
  if (run.loop.count > 0 && run.box.loops == box.loops) {
    if (run.loop.count == 1) {
      run.loop.pitch = box.first - run.box.first;
    }
    if (box.first == run.box.first + run.loop.count * run.loop.pitch) {
      ++run.loop.count;
      return;
    }
  }
  Close(level);
  run = {box, {1, 0}};
}

void Folder::Close(int level) {
  Run& run = runs_[level];
  if (run.loop.count > 0) {
    Box folded = run.box;
    folded.loops[level] = std::exchange(run.loop, {});
    Push(level + 1, folded);
  }
}

// Takes apart the outermost loops that only pair boxes up.
void Folder::Unpair(Box box, int level) {
  while (level >= 0 && box.loops[level].count <= 1) {
    --level;
  }
  if (level < 0 || box.loops[level].count >= kLeastRun) {
    closed_.push_back(box);
    return;
  }
  const Loop pair = std::exchange(box.loops[level], {1, 0});
  Unpair(box, level - 1);
  box.first += pair.pitch;
  Unpair(box, level - 1);
}

}  // namespace optiling_kernel
