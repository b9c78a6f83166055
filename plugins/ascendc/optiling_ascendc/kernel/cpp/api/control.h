// The control register, whose bits choose how results overflow.
#ifndef OPTILING_KERNEL_API_CONTROL_H_
#define OPTILING_KERNEL_API_CONTROL_H_

#include "instructions.h"
#include "tensors.h"

namespace optiling_kernel {

inline constexpr int kKeepsInfinityBit = 48;
inline constexpr int kKeepsNanBit = 50;  // of 8-bit floats that saturate
inline constexpr int kSaturatesIntegersBit = 53;
inline constexpr int kWrapsCastsBit = 59;
inline constexpr int kOverridesCastsBit = 60;  // without it, bits 48 and 59 do nothing
// As a launch finds it. The manual's page on the register has bit 48 clear, but its table of edge
// values says that floats do not saturate until a kernel asks for it.
inline constexpr uint64_t kInitialControl =
    uint64_t{1} << kKeepsInfinityBit | uint64_t{1} << kOverridesCastsBit;

// From bit `first` to `last`, with both.
struct BitRange {
  int first;
  int last;
};

template <int kFirst, int kLast>
constexpr BitRange ControlBits() {
  static_assert(0 <= kFirst && kFirst <= kLast && kLast < 64, "the register has bits 0 to 63");
  return {kFirst, kLast};
}

void WriteControl(Op op, BitRange range, uint64_t value, Site site);
uint64_t ReadControl(Op op, BitRange range, Site site);

}  // namespace optiling_kernel

namespace AscendC {

enum class SaturationMode : uint8_t { FLOAT, CAST };

template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value) {
  using namespace optiling_kernel;
  WriteControl(Op::SetCtrlSpr_Control, ControlBits<kFirst, kLast>(), value, OPTILING_SITE);
}

template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr() {
  using namespace optiling_kernel;
  return ReadControl(Op::GetCtrlSpr_Control, ControlBits<kFirst, kLast>(), OPTILING_SITE);
}

#if __NPU_ARCH__ == 3510
template <int8_t kFirst, int8_t kLast>
void ResetCtrlSpr() {
  using namespace optiling_kernel;
  WriteControl(Op::ResetCtrlSpr_Control, ControlBits<kFirst, kLast>(), kInitialControl >> kFirst,
               OPTILING_SITE);
}
#endif

template <SaturationMode kMode>
void SetSaturationFlag(bool saturates) {
  using namespace optiling_kernel;
  constexpr int kBit = kMode == SaturationMode::FLOAT ? kKeepsInfinityBit : kWrapsCastsBit;
  WriteControl(Op::SetSaturationFlag_Control, {kBit, kBit}, saturates ? 0 : 1, OPTILING_SITE);
}

template <SaturationMode kMode>
bool GetSaturationFlag() {
  using namespace optiling_kernel;
  constexpr int kBit = kMode == SaturationMode::FLOAT ? kKeepsInfinityBit : kWrapsCastsBit;
  return ReadControl(Op::GetSaturationFlag_Control, {kBit, kBit}, OPTILING_SITE) == 0;
}

}  // namespace AscendC

#endif  // OPTILING_KERNEL_API_CONTROL_H_
