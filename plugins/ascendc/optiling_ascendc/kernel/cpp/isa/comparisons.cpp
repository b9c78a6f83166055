// Comparisons, selections, and the register between them.
#include "api/comparisons.h"

#include <cmath>

#include "isa/lane_issue.h"

namespace optiling_kernel {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

constexpr int64_t kComparisonBytes = 16;

// The outcomes of a comparison, as bits.
enum Ordering : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

// The outcomes for which a mode holds on this architecture.
int OutcomesOf(CMPMODE mode, Type type) {
  const bool is_2201 = Architecture() == 2201;
  if (is_2201 && type == kTypeOf<int32_t>) {
    return kEqual;
  }
  switch (mode) {
    case CMPMODE::LT:
      return kLess;
    case CMPMODE::GT:
      return kGreater;
    case CMPMODE::EQ:
      return kEqual;
    case CMPMODE::LE:
      return kLess | kEqual;
    case CMPMODE::GE:
      return kGreater | kEqual;
    default:  // On 2201, NaN is neither equal nor unequal to anything.
      return kLess | kGreater | (is_2201 ? 0 : kUnordered);
  }
}

template <typename T>
void Order(const T* a, const T* b, int64_t count, uint8_t* __restrict outcomes) {
  for (int64_t lane = 0; lane < count; ++lane) {
    const int ordered = (a[lane] < b[lane] ? kLess : 0) | (a[lane] == b[lane] ? kEqual : 0) |
                        (a[lane] > b[lane] ? kGreater : 0);
    outcomes[lane] = static_cast<uint8_t>(ordered == 0 ? kUnordered : ordered);
  }
}

// Sets a bit for each lane whose outcome is among the `wanted`.
void CompareLanes(const LaneIssue& issue, int wanted, int64_t from, int64_t count, uint8_t* bits) {
  uint8_t outcomes[kChunk] = {};
  if (issue.src0.type == kFloat64) {
    double a[kChunk];
    double b[kChunk];
    issue.src0.LoadPacked(from, count, a);
    issue.src1.LoadPacked(from, count, b);
    Order(a, b, count, outcomes);
  } else if (IsReal(issue.src0.type)) {
    float a[kChunk];
    float b[kChunk];
    Order(issue.src0.Floats(from, count, a), issue.src1.Floats(from, count, b), count, outcomes);
  } else {
    Integer a[kChunk];
    Integer b[kChunk];
    issue.src0.LoadIntegers(from, count, a);
    issue.src1.LoadIntegers(from, count, b);
    Order(a, b, count, outcomes);
  }
  for (int64_t byte = 0; byte < CeilDiv(count, 8); ++byte) {
    int packed = 0;
    for (int bit = 0; bit < 8; ++bit) {
      packed |= ((outcomes[8 * byte + bit] & wanted) != 0 ? 1 : 0) << bit;
    }
    bits[byte] = static_cast<uint8_t>(packed);
  }
}

// Older architectures compare whole repeats, and do not use the mask register.
Lanes ComparedLanes(Issue& issue, LaneChoice choice, int bits) {
  const int64_t width = 8 * kRepeatBytes / bits;
  if (choice.form == LaneChoice::kCount && Architecture() != 3510) {
    issue.Advise(choice.lanes % width == 0, "misaligned", "gets ", choice.lanes,
                 " elements, but compares only whole multiples of 256 bytes, so it leaves out the "
                 "last ",
                 choice.lanes % width);
    choice.lanes -= choice.lanes % width;
  }
  if (Architecture() == 3510 || Architecture() == 3002) {
    return LanesOf(issue, choice, bits);
  }
  return LanesWithoutMask(issue, choice, bits);
}

template <typename T>
void Blend(const uint8_t* bits, int64_t count, const void* chosen, void* others) {
  const auto* __restrict source = static_cast<const uint8_t*>(chosen);
  auto* __restrict target = static_cast<uint8_t*>(others);
  for (int64_t lane = 0; lane < count; ++lane) {
    T a;
    T b;
    std::memcpy(&a, source + lane * sizeof(T), sizeof(T));
    std::memcpy(&b, target + lane * sizeof(T), sizeof(T));
    const auto takes = static_cast<T>(T{0} - (bits[lane >> 3] >> (lane & 7) & 1));
    b = static_cast<T>((a & takes) | (b & ~takes));
    std::memcpy(target + lane * sizeof(T), &b, sizeof(T));
  }
}

void DeclareSelection(LaneIssue& issue, const LaneCall& call, SELMODE mode) {
  issue.Declare(call);
  for (Operand* source : {issue.src0.operand, issue.src1.operand}) {
    if (source != nullptr) {
      source->flow = Flow::kChosen;
    }
  }
  issue.Require(mode == SELMODE::VSEL_CMPMASK_SPR || Architecture() != 1001,
                "unsupported-instruction", "has only the mode VSEL_CMPMASK_SPR on this chip");
}

Operand& ReadSelectionBits(LaneIssue& issue, const Tensor& tensor, const Footprint& footprint) {
  Operand& bits = issue.Read("selMask", tensor, footprint);
  bits.type = kTypeOf<uint8_t>;
  return bits;
}

// `load(from, count, bits)` gives the bits of those lanes.
template <typename LoadSelection>
void EmitSelection(LaneIssue& issue, LoadSelection load) {
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    uint8_t bits[kChunk / 8] = {};
    uint64_t chosen[kChunk];
    uint64_t results[kChunk];
    load(from, count, bits);
    issue.src0.LoadPacked(from, count, chosen);
    issue.src1.LoadPacked(from, count, results);
    const int width = issue.dst->type.bits;
    if (width >= 8) {
      (width == 8    ? Blend<uint8_t>
       : width == 16 ? Blend<uint16_t>
       : width == 32 ? Blend<uint32_t>
                     : Blend<uint64_t>)(bits, count, chosen, results);
    }
    Store(*issue.dst, from, count, results);
  });
}

void SelectByTensor(LaneIssue& issue, const Tensor& tensor) {
  Operand& selection = ReadSelectionBits(issue, tensor, issue.lanes.Adjacent(1));
  selection.overlap = Overlap::kByLane;
  EmitSelection(issue, [&](int64_t from, int64_t count, uint8_t* bits) {
    Load(selection, from, count, bits);
  });
}

// Gives each repeat the same bits.
void RepeatSelection(const uint8_t* once, int64_t width, int64_t count, uint8_t* bits) {
  for (int64_t byte = 0; byte < CeilDiv(count, 8); ++byte) {
    bits[byte] = once[byte % (width / 8)];
  }
}

}  // namespace

void RunCompare(Op op, const LaneCall& call, CMPMODE mode, Site site) {
  LaneIssue issue(op, site);
  const Type type = ElementOf(call.src0);
  issue.lanes = ComparedLanes(issue, call.lanes, type.bits);
  issue.SetTyping(type, type).mode = static_cast<int8_t>(mode);
  issue.ReadSources(call.src0, call.src1, call.strides);
  issue.dst = &issue.Write("dst", call.dst, issue.lanes.Adjacent(1));
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    uint8_t bits[kChunk / 8];
    CompareLanes(issue, OutcomesOf(mode, type), from, count, bits);
    Store(*issue.dst, from, count, bits);
  });
}

void RunSelect(LaneCall call, const Tensor& bits, SELMODE mode, Site site) {
  LaneIssue issue(Op::Select_Bits, site);
  const LaneChoice& choice = call.lanes;
  issue.Advise(choice.sets_mask || choice.form != LaneChoice::kMask || choice.lanes != 0,
               "instruction-limit",
               "ignores isSetMask, so it takes MASK_PLACEHOLDER as its mask and selects nothing");
  call.lanes.sets_mask = true;
  DeclareSelection(issue, call, mode);
  const bool has_scalar = !issue.src0.IsVector() || !issue.src1.IsVector();
  issue.Advise(has_scalar == (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE), "instruction-limit",
               has_scalar ? "gets a scalar, which needs the mode VSEL_TENSOR_SCALAR_MODE"
                          : "gets two tensors in the mode VSEL_TENSOR_SCALAR_MODE");
  const Lanes& lanes = issue.lanes;
  if (mode != SELMODE::VSEL_CMPMASK_SPR) {
    if (lanes.count > 0) {
      issue.FixedScratch(lanes.strided ? 0 : kBlockBytes);
    }
    SelectByTensor(issue, bits);
    return;
  }
  // The bits of one repeat go to the register before any is written.
  Operand& selection = ReadSelectionBits(
      issue, bits, Footprint(1, std::min(lanes.count, lanes.width)).Masked(lanes.mask));
  selection.flow = lanes.repeats > 1 ? Flow::kMixed : Flow::kInOrder;
  uint8_t once[kChunk / 8] = {};
  EmitSelection(issue, [&](int64_t from, int64_t count, uint8_t* into) {
    if (from == 0) {
      Load(selection, 0, lanes.width, once);
    }
    RepeatSelection(once, lanes.width, count, into);
  });
}

void CompareToRegister(const RegisterComparison& call, CMPMODE mode, Site site) {
  LaneIssue issue(Op::Compare_ToRegister, site);
  const Type type = call.src0.element;
  Lanes& lanes = issue.lanes = LanesOf(issue, call.lanes, type.bits);
  lanes.count = std::min({lanes.count, lanes.width, 8 * kComparisonBytes});
  issue.SetTyping(type, type);
  issue.ReadSources(call.src0, call.src1, call.strides);
  uint8_t bits[kComparisonBytes] = {};
  issue.EmitAndCompute([&](int64_t from, int64_t count) {
    CompareLanes(issue, OutcomesOf(mode, type), from, count, bits);
  });
  for (int word = 0; word < 2; ++word) {
    const uint64_t used = lanes.mask.period == 0 ? ~uint64_t{0} : lanes.mask.bits[word];
    CurrentModes().comparison[word] = issue.Keep(LoadBits(bits, int64_t{64} * word, 64) & used);
  }
}

void StoreComparison(const Tensor& dst, Site site) {
  Issue issue(Op::GetCmpMask_Register, site);
  const Register* comparison = CurrentModes().comparison;
  issue.event.typing = Typing{.source = dst.element, .destination = dst.element};
  issue.Takes(comparison[0]);
  Operand& words = issue.Write("dst", dst, {64, 2});
  words.alignment = kComparisonBytes;
  if (issue.Emit()) {
    Put(words, 0, comparison[0].bits);
    Put(words, 1, comparison[1].bits);
  }
}

void LoadComparison(const Tensor& src, Site site) {
  Issue issue(Op::SetCmpMask_Register, site);
  issue.event.typing = Typing{.source = src.element, .destination = src.element};
  Operand& words = issue.Read("src", src, {64, 2});
  words.alignment = kComparisonBytes;
  // An address comes as a signed 64-bit integer, and steers the Select that follows.
  const bool is_known =
      src.element == kTypeOf<int64_t> && issue.Knows(words, "the address for SetCmpMask");
  const bool computes = issue.Emit();
  for (int word = 0; word < 2; ++word) {
    Register& kept = CurrentModes().comparison[word];
    kept = issue.Keep(computes || is_known ? Get(words, word) : 0);
    kept.doubt &= is_known ? ~kUncomputed : ~0;
  }
}

void SelectByRegister(const LaneCall& call, const Tensor* bits, SELMODE mode, Site site) {
  LaneIssue issue(Op::Select_ByRegister, site);
  const Register* comparison = CurrentModes().comparison;
  DeclareSelection(issue, call, mode);
  issue.Takes(comparison[0]);
  if (mode == SELMODE::VSEL_CMPMASK_SPR) {
    uint8_t once[kChunk / 8] = {};
    StoreBits(once, 0, 64, comparison[0].bits);
    StoreBits(once, 64, 64, comparison[1].bits);
    EmitSelection(issue, [&](int64_t, int64_t count, uint8_t* into) {
      RepeatSelection(once, issue.lanes.width, count, into);
    });
  } else if (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) {
    issue.src1 = {
        .kind = LaneSource::kScalar, .type = call.dst.element, .bits = comparison[0].bits};
    SelectByTensor(issue, *bits);
  } else if ((comparison[0].doubt & kUncomputed) == 0) {
    SelectByTensor(issue, TensorAt(comparison[0].bits, kTypeOf<uint8_t>));
  } else {
    LeaveUnchecked("the address for SetCmpMask", site);
    issue.EmitWithoutValues();
  }
}

}  // namespace optiling_kernel
