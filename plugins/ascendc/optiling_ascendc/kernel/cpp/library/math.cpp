// The routines that compute each element by a formula.
#include "api/routines/math.h"

#include <cmath>

#include "library/formulas.h"
#include "library/math_needs.h"

namespace optiling_kernel {
namespace {

// A source of a formula. A scalar, or a tensor of which one element is read, serves all elements.
struct MathSource {
  const Operand* operand = nullptr;
  Scalar scalar = {kFloat32, 0};
  bool is_single = false;

  template <typename T>
  void LoadInto(T* values, int64_t from, int64_t count) const {
    constexpr bool kIsFloat = std::is_same_v<T, float>;
    if (operand != nullptr && !is_single) {
      if constexpr (kIsFloat) {
        LoadFloats(*operand, from, count, values);
      } else {
        LoadIntegers(*operand, from, count, values);
      }
      return;
    }
    const Scalar one = operand != nullptr ? Scalar{operand->type, Get(*operand, 0)} : scalar;
    std::fill_n(values, count,
                kIsFloat ? static_cast<T>(AsReal(one.bits, one.type))
                         : static_cast<T>(AsInteger(one.bits, one.type)));
  }
};

template <typename T>
void ApplyFormula(void (*formula)(FormulaChunk<T>&), const MathSource (&sources)[3], Type type,
                  const Operand& dst) {
  FormulaChunk<T> chunk;
  chunk.is_unsigned = type.kind == Type::kUnsigned;
  for (int64_t from = 0; from < dst.footprint.count; from += kChunk) {
    chunk.count = std::min(kChunk, dst.footprint.count - from);
    sources[0].LoadInto(chunk.x, from, chunk.count);
    sources[1].LoadInto(chunk.y, from, chunk.count);
    sources[2].LoadInto(chunk.z, from, chunk.count);
    formula(chunk);
    if constexpr (std::is_same_v<T, float>) {
      StoreFloats(dst, from, chunk.count, chunk.x);
    } else {
      StoreIntegers(dst, from, chunk.count, chunk.x);
    }
  }
}

void FillWithOnes(FormulaChunk<float>& chunk) { std::fill_n(chunk.x, chunk.count, 1); }

void WorkInRepeats(Issue& issue, Type type, int64_t count) {
  issue.event.width = 8 * kRepeatBytes / type.bits;
  issue.event.repeats = CeilDiv(count, issue.event.width);
}

}  // namespace

void RunRoutine(Op op, const MathCall& call, const Tensor* scratch, Site site) {
  const RoutineInput* inputs[] = {&call.x, &call.y, &call.z};
  const bool has_two_tensors = call.x.tensor != nullptr && call.y.tensor != nullptr;
  const RoutineInput& leading =
      call.x.tensor == nullptr && call.y.tensor != nullptr ? call.y : call.x;
  const Type type = leading.ElementType();
  // Where may have no tensor of values but its destination.
  const Tensor& first = leading.tensor != nullptr ? *leading.tensor : call.dst;
  const int64_t count = call.count != MathCall::kWhole ? call.count : SizeOf(first);
  const MathNeeds needs = NeedsOf(op, call, type, count);

  Issue issue(op, site);
  ComputesOn(issue, type);
  WorkInRepeats(issue, type, count);
  MathSource sources[3];
  for (int at = 0; at < 3; ++at) {
    constexpr const char* kNames[] = {"src0", "src1", "src2"};
    const RoutineInput& input = *inputs[at];
    if (input.tensor != nullptr) {
      const bool is_single = has_two_tensors && at == call.single_source;
      Operand& src =
          issue.Read(call.y.IsAbsent() ? "src" : kNames[at], *input.tensor,
                     {input.tensor->element.bits, is_single ? std::min<int64_t>(count, 1) : count});
      src.overlap = needs.overlap;
      src.flow = call.chooses && at < 2 ? Flow::kChosen : Flow::kInOrder;
      src.alignment = is_single ? 1 : src.alignment;
      sources[at] = {.operand = &src, .is_single = is_single};
    } else if (!input.IsAbsent()) {
      issue.TakesScalar();
      sources[at].scalar = input.scalar;
    }
  }
  const Operand& dst = issue.Local("dst", call.accumulates ? Use::kUpdate : Use::kWrite, call.dst,
                                   {call.dst.element.bits, count});
  if (call.accumulates) {
    sources[2].operand = &dst;
  }
  UseScratch(issue, scratch, needs.scratch);
  if (needs.destroys_source) {
    Destroy(issue, "reused src", first, {type.bits, count});
  }

  const RoutineFormula& formula = RoutineFormulaOf(op);
  const bool is_float = type.kind == Type::kFloat;
  if (is_float ? formula.on_floats == nullptr : formula.on_integers == nullptr) {
    issue.EmitWithoutValues();
  } else if (!issue.Emit()) {
    return;
  } else if (!is_float) {
    ApplyFormula(formula.on_integers, sources, type, dst);
  } else {
    const bool gives_one = needs.divides_by_dst && first.byte_address == call.dst.byte_address;
    ApplyFormula(gives_one ? FillWithOnes : formula.on_floats, sources, type, dst);
  }
}

void RunRoutine(Op op, const SinCosCall& call, const Tensor* /*scratch*/, Site site) {
  const Type type = call.src.element;
  const Footprint all(type.bits, call.count);
  Issue issue(op, site);
  ComputesOn(issue, type);
  WorkInRepeats(issue, type, call.count);
  Operand& src = issue.Read("src", call.src, all);
  src.overlap = Overlap::kDiscouraged;
  const Operand& sines = issue.Write("dst0", call.sines, all);
  const Operand& cosines = issue.Write("dst1", call.cosines, all);
  if (!issue.Emit()) {
    return;
  }
  FormulaChunk<float> chunk{};
  for (int64_t from = 0; from < call.count; from += kChunk) {
    const int64_t count = std::min(kChunk, call.count - from);
    LoadFloats(src, from, count, chunk.x);
    for (int64_t at = 0; at < count; ++at) {
      chunk.y[at] = std::sin(chunk.x[at]);
      chunk.z[at] = std::cos(chunk.x[at]);
    }
    StoreFloats(sines, from, count, chunk.y);
    StoreFloats(cosines, from, count, chunk.z);
  }
}

}  // namespace optiling_kernel
