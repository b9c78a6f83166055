#include "runtime/instruction.h"

#include <bit>

#include "runtime/cores.h"

namespace optiling_kernel {
namespace {

#define OPTILING_NAME(name) #name,
constexpr const char* kNames[] = {OPTILING_ALL_INSTRUCTIONS(OPTILING_NAME)};
#undef OPTILING_NAME

constexpr uint64_t LowBits(int64_t count) {
  return count <= 0 ? 0 : count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

}  // namespace

int64_t Lanes::Stop(int64_t repeat) const {
  if (count >= 0) {
    return In(repeat);
  }
  const uint64_t high = mask[1] & LowBits(width - 64);
  const auto lanes = static_cast<int64_t>(high != 0 ? 64 + std::bit_width(high)
                                                    : std::bit_width(mask[0] & LowBits(width)));
  return lanes == 128 ? width : lanes;  // a full mask serves the 256 lanes of bytes too
}

Instruction::Instruction(Op op, const Options& options, const Arg* const* args, Site site)
    : op(op), name(kNames[static_cast<int>(op)]), options(options), site(site), args_(args) {
  for (int at = 0; at < kMaxArgs && args[at] != nullptr; ++at) {
    count_ = args[at]->kind != Arg::kAbsent ? at + 1 : count_;
  }
}

int64_t Instruction::Number(int at, int64_t otherwise) const {
  if (!Is(at, Arg::kScalar) && !Is(at, Arg::kMode)) {
    return otherwise;
  }
  const Scalar& scalar = (*this)[at].scalar;
  return static_cast<int64_t>(scalar.type.kind == Type::kFloat
                                  ? ConvertScalar(scalar, kTypeOf<int64_t>)
                                  : AsInteger(scalar.bits, scalar.type));
}

int Instruction::Next(Arg::Kind kind, int from) const {
  while (from < count_ && args_[from]->kind != kind) {
    ++from;
  }
  return from;
}

Lanes Instruction::Counted(int64_t count, int widest_bits) const {
  const int64_t width = std::max<int64_t>(8 * kRepeatBytes / widest_bits, 1);
  const int64_t lanes = static_cast<uint32_t>(count);
  return {width, CeilDiv(lanes, width), lanes, {}, true};
}

int64_t Instruction::Repeats(int64_t given) const {
  const auto held = static_cast<uint8_t>(given);
  if (held != given) {
    Find("integer-wrap",
         Format("%s gets %d repeats, which wrap to %d in 8 bits", name, static_cast<int>(given),
                held),
         site);
  }
  return held;
}

Lanes Instruction::Masked(int mask_at, int64_t repeats, int widest_bits) const {
  Modes& modes = CurrentCore().modes;
  // With the template argument isSetMask false, the mask is the one that was set before.
  const bool sets_mask = options.count == 0 || options.values[0] != 0;
  if (sets_mask && Is(mask_at, Arg::kArray)) {
    std::memcpy(modes.mask, (*this)[mask_at].array.data, sizeof(modes.mask));
  } else if (sets_mask) {
    SetMaskLength(static_cast<int32_t>(Number(mask_at)));
  }
  Lanes lanes = Counted(static_cast<int64_t>(modes.mask[0]), widest_bits);
  lanes.adjacent = false;
  if (!modes.mask_counts) {
    lanes = {lanes.width, Repeats(repeats), -1, {modes.mask[0], modes.mask[1]}, false};
  }
  return lanes;
}

Lanes Instruction::LanesFrom(int at, int widest_bits, int64_t whole) const {
  for (; Is(at, Arg::kTensor); ++at) {
    SlotOf(TensorAt(at), name, site);
  }
  if (Is(at + 1, Arg::kScalar)) {
    return Masked(at, Number(at + 1), widest_bits);
  }
  // The count form leaves the mask as a kernel starts with it.
  SetMaskCounts(false);
  SetMaskBits(~uint64_t{0}, ~uint64_t{0});
  return Counted(Number(at, whole), widest_bits);
}

Strides Instruction::StridesOf(int operand, int operands) const {
  const int at = Next(Arg::kFields, 1);
  if (!Is(at, Arg::kFields)) {
    return {};
  }
  const Fields& fields = (*this)[at].fields;
  // The fields are as narrow as in their struct, also where they came in braces.
  const bool wide_repeats = op == Op::Copy;
  const int32_t block = fields.at[operand];
  const int32_t repeat = fields.at[operands + operand];
  return {operands == 3 ? block & 0xFF : block & 0xFFFF,
          wide_repeats ? repeat & 0xFFFF : repeat & 0xFF};
}

uint8_t* Instruction::Touched(const Tensor& tensor, Access access, int64_t nbytes, bool aligned) {
  Use use{name, site, access, nbytes, 0, aligned};
  use.rounded_up = op == Op::Compare || op == Op::CompareScalar || op == Op::Compares;
  uint8_t* start = Touch(tensor, use);
  reachable_ = reachable_ && start != nullptr && tensor.element.bits <= 64;
  if (nbytes > 0 && access == Access::kRead) {
    doubt_ |= DoubtOf(tensor);
  } else if (nbytes > 0) {
    AddDoubt(tensor, Doubts());
  }
  return start;
}

View Instruction::ViewOf(const Tensor& tensor, Access access, const Lanes& lanes, Strides strides) {
  const Type type = tensor.element;
  View view{nullptr, type, 8 * kBlockBytes, lanes.width * type.bits};
  int64_t bits = lanes.count * type.bits;
  if (!lanes.adjacent) {
    view.block_bits = strides.block * 8 * kBlockBytes;
    view.repeat_bits = strides.repeat * 8 * kBlockBytes;
    bits = 0;
    // With a count, the repeat before the last is longer, and may reach further.
    for (int64_t repeat = std::max<int64_t>(lanes.repeats - 2, 0); repeat < lanes.repeats;
         ++repeat) {
      if (const int64_t stop = lanes.Stop(repeat); stop > 0) {
        bits = std::max(bits, view.BitOf(repeat, stop - 1) + type.bits);
      }
    }
  }
  view.start = Touched(tensor, access, CeilDiv(bits, 8), true);
  return view;
}

View Instruction::Read(int at, const Lanes& lanes, Strides strides, Type scalar_type) {
  if (Is(at, Arg::kTensor)) {
    return ViewOf(TensorAt(at), Access::kRead, lanes, strides);
  }
  doubt_ |= SteeredDoubt();
  reachable_ = reachable_ && Is(at, Arg::kScalar);
  if (!Is(at, Arg::kScalar) && request.with_values != 0) {
    SkipForm();
  }
  return {nullptr, scalar_type, 0, 0,
          Computes() ? ConvertScalar((*this)[at].scalar, scalar_type) : 0};
}

View Instruction::Write(const Lanes& lanes, Strides strides) {
  return ViewOf(TensorAt(0), Access::kWrite, lanes, strides);
}

View Instruction::ReadAll(const Tensor& tensor, Type type, int64_t count, bool aligned) {
  return {Touched(tensor, Access::kRead, CeilDiv(count * type.bits, 8), aligned), type};
}

View Instruction::WriteAll(const Tensor& tensor, Type type, int64_t count, bool aligned) {
  return {Touched(tensor, Access::kWrite, CeilDiv(count * type.bits, 8), aligned), type};
}

bool Instruction::Computes(const View& a, const View& b) {
  if (request.with_values != 0 && (a.type.kind == Type::kOpaque || b.type.kind == Type::kOpaque)) {
    reachable_ = false;
    Skip("arithmetic on complex numbers or on floats of 8 bits or fewer", site);
  }
  return Computes();
}

void Instruction::SkipForm() const { Skip(name, site); }

void Execute(Op op, const Options& options, const Arg* const (&args)[kMaxArgs], Site site) {
  Step();
  Instruction instruction(op, options, args, site);
  if (!RunElementwise(instruction) && !RunReduction(instruction) && !RunMove(instruction)) {
    instruction.SkipForm();
  }
}

void SetMaskBits(uint64_t high, uint64_t low) {
  uint64_t* mask = CurrentCore().modes.mask;
  mask[0] = low;
  mask[1] = high;
}

void SetMaskLength(int32_t length) {
  if (CurrentCore().modes.mask_counts) {
    SetMaskBits(0, static_cast<uint32_t>(length));
  } else {
    SetMaskBits(LowBits(length - 64), LowBits(length));
  }
}

void SetMaskCounts(bool counts) { CurrentCore().modes.mask_counts = counts; }
void SetDequantScale(float scale) { CurrentCore().modes.dequant_scale = scale; }

}  // namespace optiling_kernel
