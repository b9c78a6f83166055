// Tensors that are parts of one buffer, as from GetWithOffset.
//
// The chip ignores their sizes, and kernels often give too small a one. So to write past a part
// counts only when another part then reads those bytes, and even that may be meant.
#include "observers/observer.h"

namespace optiling_kernel {
namespace {

class PartsObserver : public Listener {
 public:
  void OnStart(const Core& core) override { cores_.Start(core); }
  void OnSkip(const Core& core) override { cores_[core] = {}; }

  void OnIssue(const Event& event) override {
    SpanMap<Spill>& spills = cores_[*event.core];
    for (const Operand& operand : event.operands) {
      if (operand.Reads() && operand.stop &&
          spills.Meets(operand.bounds.first, operand.bounds.stop)) {
        ForEachRun(operand, [&](int64_t first, int64_t stop) {
          spills.ForEach(first, stop, [&](int64_t, int64_t, const Spill& spill) {
            Judge(spill, event, operand);
          });
        });
      }
    }
    for (const Operand& operand : event.operands) {
      if (operand.Writes() && operand.memory->space == Space::kUb) {
        Mark(spills, event, operand);
      }
    }
  }

 private:
  // Bytes that were written through a tensor that ends before them, at `stop`.
  struct Spill {
    Site site;
    const char* instruction;
    int32_t slot;
    int64_t stop;
    bool operator==(const Spill&) const = default;
  };

  template <typename Visit>
  static void ForEachRun(const Operand& operand, Visit visit) {
    const Footprint& footprint = operand.footprint;
    // More runs than the UB has bytes only repeat them, or leave it.
    const int64_t most = std::min(footprint.count, footprint.run * LocalMemory::kMappedBytes);
    footprint.ForEachRun(0, most, [&](int64_t, int64_t bit, int64_t elements) {
      visit(bit / 8, CeilDiv(bit + elements * footprint.bits, 8));
    });
  }

  static void Mark(SpanMap<Spill>& spills, const Event& event, const Operand& operand) {
    // One call often clears several parts. What leaves the whole buffer is for bounds.cpp.
    const bool spills_over = operand.stop && operand.bounds.stop > *operand.stop &&
                             !event.constant &&
                             event.core->buffers.slots[operand.slot].extent.Holds(operand.bounds);
    if (spills_over || spills.Meets(operand.bounds.first, operand.bounds.stop)) {
      ForEachRun(operand, [&](int64_t first, int64_t stop) {
        spills.Erase(first, stop);
        if (spills_over) {
          spills.Assign(std::max(first, *operand.stop), stop,
                        {event.site, event.instruction->name, operand.slot, *operand.stop});
        }
      });
    }
  }

  static void Judge(const Spill& spill, const Event& event, const Operand& source) {
    if (source.slot == spill.slot && source.start >= spill.stop && source.stop != spill.stop &&
        IsNew("tile-over-buffer", Severity::kWarning, spill.site, spill.slot)) {
      Report("tile-over-buffer", Severity::kWarning,
             Text(spill.instruction, " writes past its part of {}, which ends at byte ",
                  spill.stop - event.core->buffers.slots[spill.slot].extent.first, ", and ",
                  event.instruction->name, " then reads those bytes as another part"),
             spill.site, spill.slot);
    }
  }

  PerCore<SpanMap<Spill>> cores_;
};

}  // namespace

std::unique_ptr<Listener> ObserveParts() { return std::make_unique<PartsObserver>(); }

}  // namespace optiling_kernel
