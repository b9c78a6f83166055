#include "cube/unit_flags.h"

#include "isa/fractals.h"
#include "machine/machine.h"

namespace optiling_kernel {
namespace {

constexpr uint8_t kKeepsUnits = 2;
constexpr uint8_t kTurnsUnits = 3;

template <typename Visit>
void ForEachStretchOfUnits(const Operand& sums, Visit visit) {
  const Footprint whole = sums.footprint.Coalesced();
  whole.ForEachRun(0, whole.count, [&](int64_t, int64_t bit, int64_t elements) {
    visit(bit / 8 / kSumFractalBytes, CeilDiv((bit + elements * whole.bits) / 8, kSumFractalBytes));
  });
}

}  // namespace

bool EmitWithUnitFlag(Issue& issue, const Operand& sums, uint8_t unit_flag) {
  issue.Require(unit_flag == 0 || unit_flag == kKeepsUnits || unit_flag == kTurnsUnits,
                "instruction-limit", "has unitFlag ", unit_flag, "; it takes 0, 2 or 3");
  if (unit_flag < kKeepsUnits || issue.is_void ||
      !Extent{0, BytesOf(Space::kL0C)}.Holds(sums.bounds)) {
    return issue.Emit();
  }
  const pipe_t pipe = issue.event.instruction->pipe;
  const bool needs_full = pipe == PIPE_FIX;
  PipeClocks& clocks = issue.event.core->pipes.clocks;
  SpanMap<UnitFlag>& flags = CurrentModes().cube.unit_flags;
  bool is_ready = true;
  ForEachStretchOfUnits(sums, [&](int64_t first, int64_t stop) {
    int64_t full = 0;
    flags.ForEach(first, stop, [&](int64_t from, int64_t to, const UnitFlag& flag) {
      full += flag.is_full ? to - from : 0;
      clocks.Learn(pipe, flag.finished);
    });
    is_ready = is_ready && full == (needs_full ? stop - first : 0);
  });
  if (!is_ready) {  // a later instruction of the other pipe may yet turn them
    LeaveUnchecked(needs_full ? "whether Fixpipe hangs: with unitFlag it waits for fractals that "
                                "no Mmad with unitFlag 3 has filled"
                              : "whether Mmad hangs: with unitFlag it waits for fractals that no "
                                "Fixpipe with unitFlag 3 has emptied",
                   issue.event.site);
    SetAndWait(needs_full ? PIPE_M : PIPE_FIX, pipe);
  }
  const bool computes = issue.Emit();
  if (unit_flag == kTurnsUnits) {
    const UnitFlag turned{!needs_full, clocks.Finish(pipe)};
    ForEachStretchOfUnits(sums,
                          [&](int64_t first, int64_t stop) { flags.Assign(first, stop, turned); });
  }
  return computes;
}

}  // namespace optiling_kernel
