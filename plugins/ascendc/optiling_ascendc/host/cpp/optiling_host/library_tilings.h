// The high-level API's tiling structs, as classes to nest in a BEGIN_TILING_DATA_DEF. Projects
// use these names for their own things too, so they come only with tiling_api.h.
#ifndef OPTILING_HOST_LIBRARY_TILINGS_H_
#define OPTILING_HOST_LIBRARY_TILINGS_H_

#include "tiling_data.h"

namespace optiling {
#define OPTILING_STRUCT(Name, fields) \
  class Name : public TilingDef {     \
   public:                            \
    Name() : TilingDef(#Name) {}      \
    fields                            \
  };
#define OPTILING_FIELD TILING_DATA_FIELD_DEF
#include "../../../cpp/optiling_common/library_tilings.def"
}  // namespace optiling

#endif  // OPTILING_HOST_LIBRARY_TILINGS_H_
