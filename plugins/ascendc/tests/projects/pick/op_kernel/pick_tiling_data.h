#ifndef PICK_TILING_DATA_H_
#define PICK_TILING_DATA_H_

#include <array>
#include <cstdint>

#include "ascendc/host_api/tiling/template_argument.h"

enum class PickMode : uint8_t { kFirst, kOther };

struct PickCounts {
  int64_t count;
  uint32_t tensors;
};

struct PickTilingData : PickCounts {
  static constexpr int kPads = 2;
  uint64_t ubBytes;
  int32_t axis;
  PickMode mode;
  bool hasMask;
  bool lastFlag;
  float weight;
  std::array<int16_t, 2> sizes;
  int8_t pads[kPads][2];
  uint32_t outputBytes;
};

ASCENDC_TPL_ARGS_DECL(Pick, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_BF16),
                      ASCENDC_TPL_UINT_DECL(width, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 1, 3, 8,
                                            16),
                      ASCENDC_TPL_BOOL_DECL(masked, 0, 1));

#endif  // PICK_TILING_DATA_H_
