// What all lane-wise instructions share: their operands, and the order in which they compute.
#ifndef OPTILING_KERNEL_ISA_LANE_ISSUE_H_
#define OPTILING_KERNEL_ISA_LANE_ISSUE_H_

#include "api/lane_call.h"
#include "isa/arrays.h"
#include "isa/lanes.h"

namespace optiling_kernel {

// A source that has been declared. A scalar or a first element gives its value to each lane.
struct LaneInput {
  bool IsVector() const { return kind == LaneSource::kVector; }
  uint64_t Single() const { return kind == LaneSource::kFirstElement ? Get(*operand, 0) : bits; }

  // Each gives at most kChunk lanes.
  void LoadPacked(int64_t from, int64_t count, void* elements) const;
  void LoadIntegers(int64_t from, int64_t count, int64_t* integers) const;
  void LoadIntegers(int64_t from, int64_t count, Integer* integers) const;
  // Returns `buffer`, or the place where the floats lie already.
  const float* Floats(int64_t from, int64_t count, float* buffer) const;

  LaneSource::Kind kind = LaneSource::kNone;
  Type type;
  Operand* operand = nullptr;
  uint64_t bits = 0;  // of a scalar
};

// The type of a source. Of a scalar it is the type of the tensors beside it.
inline Type ElementOf(const LaneSource& source) {
  return source.kind == LaneSource::kScalar ? source.scalar.type : source.tensor->element;
}

class LaneIssue : public Issue {
 public:
  using Issue::Issue;

  // Declares all that most instructions have: the lanes, the types, the sources and `dst`.
  void Declare(const LaneCall& call, Use use = Use::kWrite);

  // Its parts, which need `lanes`.
  Typing& SetTyping(Type source, Type destination);
  void ReadSources(const LaneSource& first, const LaneSource& second, const LaneStrides& strides);
  void WriteLanes(const Tensor& tensor, const GivenStrides& strides, Use use = Use::kWrite);
  // The strides of an operand with elements of `bits`. It states that those it takes have not
  // wrapped.
  Strides Held(const char* name, int bits, const GivenStrides& strides);

  // Emits the event, and calls `compute(from, count)` for each part of the walk if values are
  // wanted. It must load before it stores.
  template <typename Compute>
  void EmitAndCompute(Compute compute) {
    if (const int64_t step = EmitForStep(); step > 0) {
      for (int64_t from = 0; from < lanes.count; from += step) {
        compute(from, std::min(step, lanes.count - from));
      }
    }
  }

  Lanes lanes;
  LaneInput src0;
  LaneInput src1;
  Operand* dst = nullptr;

 private:
  LaneInput ReadSource(const char* name, const LaneSource& source, const GivenStrides& strides);
  // The lanes that can be computed at once, or 0 for none.
  int64_t EmitForStep();
};

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_ISA_LANE_ISSUE_H_
