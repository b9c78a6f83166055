#include "runtime/families.h"

#include <algorithm>
#include <cinttypes>
#include <tuple>
#include <utility>

namespace optiling_kernel {
namespace {

// Python takes about 2 KiB and 15 microseconds for each family.
constexpr int64_t kMostBoxes = 250'000;
// Any two copies are at some distance. Only from three on is that a pattern.
constexpr int64_t kLeastRun = 3;

struct ShapeHash {
  size_t operator()(const Shape& shape) const {
    return reinterpret_cast<size_t>(shape.site) * 31 + shape.length * 1009 +
           shape.bursts.count * 65599 + shape.bursts.stride * 7919 + size_t{131} * shape.region +
           size_t{8191} * shape.phase;
  }
};

struct Entry {
  int32_t shape;
  Box box;
  int64_t ordinal;  // among this core's boxes of the shape
  int64_t core;
  auto Pattern() const { return std::tie(shape, box.loops, ordinal); }
};

std::unordered_map<Shape, int32_t, ShapeHash> shape_ids;
std::vector<int64_t> bad_ub_offsets;
std::vector<Entry> entries;
int64_t box_count = 0;

std::string LoopsAsJson(const std::array<Loop, 4>& loops) {
  std::string text;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    if (loop->count > 1) {
      text += Format(",%" PRId64 ",%" PRId64, loop->count, loop->stride);
    }
  }
  return text;
}

// Takes apart the outermost loops that only pair boxes up.
void Unpair(Box box, int level, std::vector<Box>& into) {
  while (level >= 0 && box.loops[level].count <= 1) {
    --level;
  }
  if (level < 0 || box.loops[level].count >= kLeastRun) {
    into.push_back(box);
    return;
  }
  const Loop pair = std::exchange(box.loops[level], {1, 0});
  Unpair(box, level - 1, into);
  box.first += pair.stride;
  Unpair(box, level - 1, into);
}

}  // namespace

Recorder::Stream& Recorder::StreamOf(const Shape& shape) {
  Stream*& recent = recent_[(reinterpret_cast<size_t>(shape.site) / 4 + size_t{17} * shape.region) %
                            recent_.size()];
  if (recent == nullptr || recent->shape != shape) {
    const int32_t id = shape_ids.try_emplace(shape, shape_ids.size()).first->second;
    bad_ub_offsets.resize(shape_ids.size());
    const auto [place, is_new] = streams_.try_emplace(id);
    recent = &place->second;
    if (is_new) {
      recent->shape = shape;
      recent->id = id;
      ++box_count;
    }
  }
  return *recent;
}

bool Recorder::Record(const Shape& shape, int64_t first, int64_t ub_offset) {
  Stream& stream = StreamOf(shape);
  if (ub_offset != 0 && bad_ub_offsets[stream.id] == 0) {
    bad_ub_offsets[stream.id] = ub_offset;
  }
  Run& run = stream.runs[0];
  if (run.loop.count > 1 && first == run.box.first + run.loop.count * run.loop.stride) {
    ++run.loop.count;
  } else {
    Push(stream, 0, {first});
    if (box_count > kMostBoxes) {
      End("limit");
    }
  }
  return std::exchange(stream.last, first) != first;
}

void Recorder::Push(Stream& stream, int level, const Box& box) {
  if (level == Box::kDepth) {
    const size_t before = stream.closed.size();
    Unpair(box, level - 1, stream.closed);
    box_count += static_cast<int64_t>(stream.closed.size() - before);
    return;
  }
  Run& run = stream.runs[level];
  if (run.loop.count > 0 && run.box.loops == box.loops) {
    if (run.loop.count == 1) {
      run.loop.stride = box.first - run.box.first;
    }
    if (box.first == run.box.first + run.loop.count * run.loop.stride) {
      ++run.loop.count;
      return;
    }
  }
  Close(stream, level);
  run = {box, {1, 0}};
}

void Recorder::Close(Stream& stream, int level) {
  Run& run = stream.runs[level];
  if (run.loop.count > 0) {
    Box folded = run.box;
    folded.loops[level] = std::exchange(run.loop, {});
    Push(stream, level + 1, folded);
  }
}

void Recorder::Flush(int64_t core) {
  for (auto& [id, stream] : streams_) {
    for (int level = 0; level < Box::kDepth; ++level) {
      Close(stream, level);
    }
    --box_count;
    int64_t ordinal = 0;
    for (const Box& box : stream.closed) {
      entries.push_back({id, box, ordinal++, core});
    }
  }
  streams_.clear();
  recent_ = {};
}

std::string ShapesAsJson() {
  std::vector<std::string> texts(shape_ids.size());
  for (const auto& [shape, id] : shape_ids) {
    texts[id] = Format("[%" PRIdPTR ",%d,%d,%d,%d,%d,%d,%" PRId64 ",%" PRId64 ",%" PRId64
                       ",%" PRId64 ",%" PRId64 "%s],",
                       reinterpret_cast<intptr_t>(shape.site), shape.region, shape.buffer,
                       shape.phase, static_cast<int>(shape.kind), static_cast<int>(shape.writes),
                       shape.atomic, shape.length, shape.bursts.count, shape.bursts.stride,
                       bad_ub_offsets[id], shape.ub_pitch, LoopsAsJson(shape.own_loops).c_str());
  }
  std::string all;
  for (const std::string& text : texts) {
    all += text;
  }
  return all;
}

// Each is [shape, first byte, first core, cores, stride between cores, then count and stride of
// each loop]: neighbouring cores that do the same at equal distances are one family.
std::string FamiliesAsJson() {
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return a.Pattern() != b.Pattern() ? a.Pattern() < b.Pattern() : a.core < b.core;
  });
  std::string text;
  for (size_t at = 0; at < entries.size();) {
    const Entry& first = entries[at];
    const int64_t stride =
        at + 1 < entries.size() ? entries[at + 1].box.first - first.box.first : 0;
    int64_t cores = 1;
    while (at + cores < entries.size() && entries[at + cores].Pattern() == first.Pattern() &&
           entries[at + cores].core == first.core + cores &&
           entries[at + cores].box.first == first.box.first + cores * stride) {
      ++cores;
    }
    cores = cores < kLeastRun ? 1 : cores;
    text +=
        Format("[%d,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "%s],", first.shape,
               first.box.first, first.core, cores, stride, LoopsAsJson(first.box.loops).c_str());
    at += cores;
  }
  return text;
}

}  // namespace optiling_kernel
