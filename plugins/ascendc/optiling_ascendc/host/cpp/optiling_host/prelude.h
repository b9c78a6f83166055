// What every host source sees, whatever it includes. This header is precompiled.
//
// Sources rely on the names that CANN's headers leak, and on the absence of others: <cfloat> and
// the log macros must stay out, since projects define those names themselves.
#ifndef OPTILING_HOST_PRELUDE_H_
#define OPTILING_HOST_PRELUDE_H_

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "contexts.h"
#include "errors.h"
#include "high_level.h"
#include "math_util.h"
#include "op_def.h"
#include "platform.h"
#include "platform_util.h"
#include "registration.h"
#include "securec.h"
#include "shape_util.h"
#include "tensor.h"
#include "tiling_data.h"
#include "types.h"

using std::map;
using std::string;
using std::vector;

#define OPBASE_API
#define FMK_FUNC_HOST_VISIBILITY
#define GE_FUNC_HOST_VISIBILITY
#define GE_FUNC_DEV_VISIBILITY
#define ASCENDC_EXTERN_C

#endif  // OPTILING_HOST_PRELUDE_H_
