// Tests that state a whole call in one constructor.
#include <gtest/gtest.h>

#include "tiling_case_executor.h"
#include "tiling_context_faker.h"

namespace {

using Para = gert::TilingContextPara;
using Ops::Math::AnyValue;

Para Call(const gert::StorageShape& shape, ge::DataType dtype = ge::DT_FLOAT,
          const char* soc = "") {
  static int32_t size = 3;
  static int compile_info = 0;
  const Para::TensorDescription x(shape, dtype, ge::FORMAT_ND);
  const Para::TensorDescription part({{5}, {5}}, ge::DT_INT64, ge::FORMAT_ND);
  return Para("Window", {x, part, part, {{{1}, {1}}, ge::DT_INT32, ge::FORMAT_ND, true, &size}},
              {x},
              {{"any_name", AnyValue::CreateFrom<std::string>("mean")},
               {"pads", AnyValue::CreateFrom<std::vector<int64_t>>({1, 2})}},
              {1, 0, 2, 1}, {1}, &compile_info, soc, 20, 131072);
}

const gert::StorageShape kMatrix = {{4, 6}, {4, 6}};

}  // namespace

TEST(Stated, Tiled) { ExecuteTestCase(Call(kMatrix), ge::GRAPH_SUCCESS, 23, "1 2 ", {0}); }

TEST(Stated, Refused) { ExecuteTestCase(Call({{4}, {4}})); }

TEST(Stated, Crashes) { std::abort(); }

TEST(Stated, DISABLED_Off) { ExecuteTestCase(Call(kMatrix), ge::GRAPH_SUCCESS); }

TEST(Stated, OutsideTheDefinition) {
  ExecuteTestCase(Call(kMatrix, ge::DT_INT8), ge::GRAPH_SUCCESS, 99);
}

TEST(Stated, RefusedInEachDtype) {
  ExecuteTestCase(Call({{4}, {4}}, ge::DT_INT8), ge::GRAPH_SUCCESS);
}

TEST(Stated, ForAnotherChip) {
  ExecuteTestCase(Call({{9, 5}, {9, 5}}, ge::DT_BF16, "Ascend950"), ge::GRAPH_SUCCESS, 23);
}

class Rows : public testing::TestWithParam<int64_t> {};

TEST_P(Rows, Examined) {
  TilingInfo info;
  ASSERT_TRUE(ExecuteTiling(Call({{GetParam(), 8}, {GetParam(), 8}}), info)) << "no tiling";
  ASSERT_EQ(info.blockNum, 77);  // Made-up results fail this, and the test must go on.
  EXPECT_EQ(info.tilingKey, 23);
}

INSTANTIATE_TEST_SUITE_P(Few, Rows, testing::Values(7, 70));
