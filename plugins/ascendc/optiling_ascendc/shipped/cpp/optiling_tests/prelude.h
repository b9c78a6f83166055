// What every unit test sees, whatever it includes. This header is precompiled.
#ifndef OPTILING_TESTS_PRELUDE_H_
#define OPTILING_TESTS_PRELUDE_H_

#include <cfloat>
#include <fstream>
#include <iomanip>

#include "context_faker.h"
#include "context_para.h"
#include "gtest.h"
#include "optiling_host/prelude.h"

#endif  // OPTILING_TESTS_PRELUDE_H_
