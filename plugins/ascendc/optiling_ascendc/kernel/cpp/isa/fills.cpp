// Duplicate and CreateVecIndex.
#include "api/fills.h"

#include "isa/lane_issue.h"

namespace optiling_kernel {

void RunDuplicate(const LaneCall& call, Site site) {
  LaneIssue issue(Op::Duplicate_Lanes, site);
  issue.Declare(call);
  if (issue.src0.kind == LaneSource::kScalar) {
    issue.event.constant = issue.src0.bits;
  } else {
    issue.src0.operand->overlap = Overlap::kFree;
  }
  uint64_t elements[kChunk];
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    if (from == 0) {  // No later part is longer.
      issue.src0.LoadPacked(from, count, elements);
    }
    Store(*issue.dst, from, count, elements);
  });
}

void RunCountUp(const LaneCall& call, Site site) {
  LaneIssue issue(Op::CreateVecIndex_Lanes, site);
  issue.Declare(call);
  const Type type = call.dst.element;
  const uint64_t first = issue.src0.bits;
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    int64_t bits[kChunk];
    for (int64_t lane = 0; lane < count; ++lane) {
      const int64_t index = from + lane;
      bits[lane] = static_cast<int64_t>(
          IsReal(type) ? FromReal(AsReal(first, type) + static_cast<double>(index), type)
                       : first + index);
    }
    StoreIntegers(*issue.dst, from, count, bits);
  });
}

}  // namespace optiling_kernel
