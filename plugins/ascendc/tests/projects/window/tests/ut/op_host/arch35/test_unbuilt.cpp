#include <gtest/gtest.h>

#include "tiling_context_faker.h"

TEST(Unbuilt, Anything) { gert::TilingContextPara para = NoSuchFunction(); }
