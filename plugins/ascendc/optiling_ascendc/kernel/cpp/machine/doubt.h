// Why values may differ from those on a device. The bits travel with the data.
#ifndef OPTILING_KERNEL_MACHINE_DOUBT_H_
#define OPTILING_KERNEL_MACHINE_DOUBT_H_

#include <cstdint>

namespace optiling_kernel {

using Doubt = uint8_t;
inline constexpr Doubt kUncomputed = 1;
inline constexpr Doubt kInventedFloats = 2;
inline constexpr Doubt kInventedIntegers = 4;
// No doubt, but it travels alike: these came from an input of integers, such as indices.
inline constexpr Doubt kGivenIntegers = 8;

}  // namespace optiling_kernel

#endif  // OPTILING_KERNEL_MACHINE_DOUBT_H_
