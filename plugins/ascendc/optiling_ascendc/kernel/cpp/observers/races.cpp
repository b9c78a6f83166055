// Races between cores, by their clocks. It serves the launches whose order the count of barriers
// cannot tell: those with flags between cores, or with a barrier of only some.
#include "observers/observer.h"

namespace optiling_kernel {
namespace {

// Each is held to the accesses of every other core.
constexpr int64_t kMostRuns = 200'000;

class RaceObserver : public Listener {
 public:
  void OnIssue(const Event& event) override {
    for (const Operand& operand : event.operands) {
      const Region* region = RegionOf(operand);
      if (!machine->launch.has_clocks || region == nullptr || operand.bounds.IsEmpty() ||
          (region->plan->role == Role::kInput && !operand.Writes())) {
        continue;
      }
      const Footprint& footprint = operand.footprint;
      if ((runs_ += footprint.count / footprint.run) > kMostRuns) {
        LeaveUnchecked("races between cores, after their first 200,000 bursts", nullptr);
        return;
      }
      footprint.ForEachRun(0, footprint.count, [&](int64_t, int64_t bit, int64_t elements) {
        Judge(event, operand, *region,
              {std::max<int64_t>(bit / 8, 0),
               std::min(region->nbytes, (bit + elements * footprint.bits) / 8)});
      });
    }
  }

 private:
  // A core's latest access of one kind to some bytes. It comes after its earlier ones.
  struct Access {
    int64_t epoch;
    Site site;
    std::optional<uint64_t> constant;
    bool in_blocks;
    bool operator==(const Access&) const = default;
  };
  using History = std::map<std::pair<int64_t, Use>, SpanMap<Access>>;

  void Judge(const Event& event, const Operand& operand, const Region& region, Extent bytes) {
    const Core& core = *event.core;
    const Access now{core.clock[core.number], event.site, event.constant,
                     event.transfer.kind == Transfer::kBlocks};
    History& history = histories_[region.id];
    for (const auto& entry : history) {
      const int64_t other = entry.first.first;
      const Use use = entry.first.second;
      // Two reads do not meet, and nor do two atomic writes.
      if (bytes.IsEmpty() || other == core.number || (use == operand.use && use != Use::kWrite)) {
        continue;
      }
      entry.second.ForEach(bytes.first, bytes.stop, [&](int64_t first, int64_t stop, auto before) {
        if (before.epoch > core.clock[other]) {
          ReportRace(region, {first, stop}, operand.use, now, other, use, before);
        }
      });
    }
    history[{core.number, operand.use}].Assign(bytes.first, bytes.stop, now);
  }

  static void ReportRace(const Region& region, Extent bytes, Use use, const Access& now,
                         int64_t other, Use other_use, const Access& before) {
    const bool both_write = use != Use::kRead && other_use != Use::kRead;
    // A block copy may take in a little of its neighbour's, and not use it.
    const bool in_padding =
        (use == Use::kRead ? now : before).in_blocks && bytes.stop - bytes.first < kBlockBytes;
    const bool harmless = both_write
                              ? use == other_use && now.constant && now.constant == before.constant
                              : in_padding;
    const auto verb = [](Use how) { return how == Use::kRead ? "read" : "written"; };
    const bool both_own = both_write && region.plan->role == Role::kOutput;
    Report({.rule = both_own ? "output-written-twice" : "race",
            .severity = harmless ? Severity::kWarning : Severity::kError,
            .message = Text("{} is ", verb(use), " here and ", verb(other_use), " by core ", other,
                            ", and no barrier or flag orders the two"),
            .sites = {now.site},
            .earlier = before.site,
            .region = region.id,
            .byte = bytes.first});
  }

  std::map<int32_t, History> histories_;
  int64_t runs_ = 0;
};

}  // namespace

std::unique_ptr<Listener> ObserveRaces() { return std::make_unique<RaceObserver>(); }

}  // namespace optiling_kernel
