#include "isa/fractals.h"

#include <cstring>

#include "isa/numbers.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

// Of every `step`th element of an axis. A step lies within a group.
std::vector<int64_t> OffsetsOf(const Steps& axis, int64_t count, int64_t step) {
  std::vector<int64_t> offsets(CeilDiv(count, step));
  int64_t group_start = 0;
  int64_t within = 0;
  for (int64_t& offset : offsets) {
    offset = group_start + within * axis.inner;
    within += step;
    if (within >= axis.group) {
      within = 0;
      group_start += axis.outer;
    }
  }
  return offsets;
}

// Calls `move(to, from, column)` with the two offsets of every `step`th element of each row.
template <typename Move>
void ForEachPair(const Layout& to, const Layout& from, int64_t height, int64_t width, int64_t step,
                 Move move) {
  const std::vector<int64_t> to_rows = OffsetsOf(to.rows, height, 1);
  const std::vector<int64_t> from_rows = OffsetsOf(from.rows, height, 1);
  const std::vector<int64_t> to_columns = OffsetsOf(to.columns, width, step);
  const std::vector<int64_t> from_columns = OffsetsOf(from.columns, width, step);
  for (int64_t row = 0; row < height; ++row) {
    for (size_t at = 0; at < to_columns.size(); ++at) {
      move(to_rows[row] + to_columns[at], from_rows[row] + from_columns[at],
           static_cast<int64_t>(at) * step);
    }
  }
}

// Of where a tensor starts.
int32_t AlignmentIn(Space space) {
  const bool has_fractals = space == Space::kL0A || space == Space::kL0B;
  const int64_t others = space >= Space::kL0C ? 2 * kBlockBytes : kBlockBytes;
  return static_cast<int32_t>(has_fractals ? kFractalBytes : others);
}

}  // namespace

Layout Layout::Zz(int bits, int64_t across, int64_t down) {
  const int64_t width = ElementsInBlock(bits);
  return {{kFractalRows, width, down}, {width, 1, across}, bits};
}

Footprint Layout::Walk(int64_t height, int64_t width, int64_t first) const {
  const bool has_runs = columns.inner == 1;
  Footprint walk(bits, has_runs ? std::min(width, columns.group) : 1, first);
  const auto repeat = [&](int64_t turns, int64_t pitch) {
    if (turns != 1) {
      walk.Repeat(turns, pitch * bits / 8);
    }
  };
  repeat(has_runs ? 1 : std::min(width, columns.group), columns.inner);
  repeat(CeilDiv(width, columns.group), columns.outer);
  repeat(std::min(height, rows.group), rows.inner);
  repeat(CeilDiv(height, rows.group), rows.outer);
  return walk.CutTo(height * width);
}

void MoveMatrix(void* to, const Layout& to_layout, const void* from, const Layout& from_layout,
                int64_t height, int64_t width) {
  auto* const target = static_cast<uint8_t*>(to);
  const auto* const source = static_cast<const uint8_t*>(from);
  const auto each = [&](int64_t step, auto move) {
    ForEachPair(to_layout, from_layout, height, width, step, move);
  };
  const auto each_of = [&]<int kBits>() {
    each(1, [=](int64_t there, int64_t here, int64_t) {
      StoreBits(target, there * kBits, kBits, LoadBits(source, here * kBits, kBits));
    });
  };
  const int64_t bytes = to_layout.bits / 8;
  if (to_layout.columns.inner == 1 && from_layout.columns.inner == 1 && bytes > 0) {
    const int64_t run = std::min(to_layout.columns.group, from_layout.columns.group);
    each(run, [=](int64_t there, int64_t here, int64_t column) {
      std::memmove(target + there * bytes, source + here * bytes,
                   std::min(run, width - column) * bytes);
    });
  } else if (bytes == 0) {
    each_of.operator()<4>();
  } else if (bytes == 1) {
    each_of.operator()<8>();
  } else if (bytes == 2) {
    each_of.operator()<16>();
  } else {
    each_of.operator()<32>();
  }
}

Operand& Declare(Issue& issue, const char* name, Use use, const Anywhere& place,
                 const Footprint& footprint, std::initializer_list<Space> spaces) {
  if (place.is_global) {
    issue.event.transfer.kind = Transfer::kExact;
    return issue.Global(name, use, place.global, place.local.element, footprint);
  }
  Operand& operand = issue.Local(name, use, place.local, footprint);
  const Space space = operand.memory->space;
  operand.alignment = AlignmentIn(space);
  if (operand.slot != kNoSlot && std::find(spaces.begin(), spaces.end(), space) == spaces.end()) {
    std::string accepted;
    for (const Space each : spaces) {
      accepted += Text(accepted.empty() ? "" : " or ", NameOf(each));
    }
    issue.Require(false, "unsupported-instruction", "has its ", name, " in ", NameOf(space),
                  "; it must be in ", accepted);
  }
  return operand;
}

void ReadBytes(const Operand& operand, int64_t first, int64_t nbytes, uint8_t* into) {
  if (IsLocal(operand.memory->space)) {
    std::memmove(into, operand.memory->data + first, nbytes);
  } else {
    static_cast<const Region*>(operand.memory)->Read(first, nbytes, into);
  }
}

void SetElements(uint8_t* start, int64_t count, int bits, uint64_t value) {
  if (value == 0) {
    std::memset(start, 0, count * bits / 8);
    return;
  }
  for (int64_t at = 0; at < count; ++at) {
    StoreBits(start, at * bits, bits, value);
  }
}

}  // namespace optiling_kernel
