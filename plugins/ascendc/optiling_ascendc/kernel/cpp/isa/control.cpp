#include "isa/control.h"

#include <bit>
#include <cmath>

#include "api/control.h"
#include "isa/issue.h"
#include "isa/numbers.h"

namespace optiling_kernel {
namespace {

// Bits 6 to 8 give the type of atomic copies, or 0 for none. Bits 9 and 10 give their operation.
constexpr int kAtomicTypeBit = 6;
constexpr int kAtomicKindBit = 9;
constexpr uint64_t kAtomicTypeBits = uint64_t{7} << kAtomicTypeBit;
constexpr uint64_t kAtomicKindBits = uint64_t{3} << kAtomicKindBit;
constexpr Type kAtomicTypes[8] = {
    {}, kFloat32, kHalf, kTypeOf<int16_t>, kTypeOf<int32_t>, kTypeOf<int8_t>, kBfloat16};
constexpr Atomic kAtomicKinds[4] = {Atomic::kAdd, Atomic::kMax, Atomic::kMin, Atomic::kNone};

constexpr uint64_t MaskOfRange(BitRange range) {
  return ~uint64_t{0} >> (63 - range.last + range.first) << range.first;
}

constexpr uint64_t kModelledControl =
    kAtomicTypeBits | kAtomicKindBits | uint64_t{1} << kKeepsInfinityBit |
    uint64_t{1} << kKeepsNanBit | uint64_t{1} << kSaturatesIntegersBit |
    uint64_t{1} << kWrapsCastsBit | uint64_t{1} << kOverridesCastsBit;

bool ControlHas(int bit) { return (CurrentModes().control >> bit & 1) != 0; }

void AnnounceControl(Op op, Site site) {
  Issue issue(op, site);
  issue.event.typing = Typing{.source = kTypeOf<int64_t>, .destination = kTypeOf<int64_t>};
  issue.Emit();
}

// The text outlives the launch.
const char* NameOfControlBit(int bit) {
  static std::string names[64];
  if (names[bit].empty()) {
    names[bit] = Text("bit ", bit, " of the control register");
  }
  return names[bit].c_str();
}

// With the bits that SetAtomicAdd and its kin have set.
uint64_t ControlRegister(const Modes& modes) {
  if (modes.atomic == Atomic::kNone) {
    return modes.control & ~kAtomicTypeBits;
  }
  const uint64_t type = std::ranges::find(kAtomicTypes, modes.atomic_type) - kAtomicTypes;
  const uint64_t kind = std::ranges::find(kAtomicKinds, modes.atomic) - kAtomicKinds;
  return (modes.control & ~(kAtomicTypeBits | kAtomicKindBits)) |
         (type << kAtomicTypeBit & kAtomicTypeBits) | kind << kAtomicKindBit;
}

void SetAtomicsFromControl(Modes& modes) {
  const Type type = kAtomicTypes[(modes.control & kAtomicTypeBits) >> kAtomicTypeBit];
  if (type == Type{}) {
    modes.atomic = Atomic::kNone;
    return;
  }
  modes.atomic = kAtomicKinds[(modes.control & kAtomicKindBits) >> kAtomicKindBit];
  modes.atomic_type = type;
}

}  // namespace

void WriteControl(Op op, BitRange range, uint64_t value, Site site) {
  AnnounceControl(op, site);
  Modes& modes = CurrentModes();
  const uint64_t before = ControlRegister(modes);
  const uint64_t changed = (before ^ value << range.first) & MaskOfRange(range);
  modes.control = before ^ changed;
  if ((changed & (kAtomicTypeBits | kAtomicKindBits)) != 0) {
    SetAtomicsFromControl(modes);
  }
  if (const uint64_t unknown = changed & ~kModelledControl; unknown != 0) {
    LeaveUnchecked(NameOfControlBit(std::countr_zero(unknown)), site);
  }
}

uint64_t ReadControl(Op op, BitRange range, Site site) {
  AnnounceControl(op, site);
  return (ControlRegister(CurrentModes()) & MaskOfRange(range)) >> range.first;
}

bool SaturatesFloats(Type type) {
  return IsReal(type) && type.bits <= 16 && !ControlHas(kKeepsInfinityBit) &&
         ControlHas(kOverridesCastsBit);
}

double SaturatedFloat(double value, Type type) {
  if (std::isnan(value)) {
    return type.bits == 8 && ControlHas(kKeepsNanBit) ? value : 0;
  }
  const double largest = LargestFloat(type);
  return std::clamp(value, -largest, largest);
}

bool SaturatesIntegers() { return ControlHas(kSaturatesIntegersBit); }

bool WrapsCasts() { return ControlHas(kWrapsCastsBit) && ControlHas(kOverridesCastsBit); }

}  // namespace optiling_kernel
