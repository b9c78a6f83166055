// The functions that run a TilingContextPara. Tests of the other style define some of these names
// themselves, so this header is not in the prelude.
#ifndef OPTILING_TESTS_EXECUTOR_H_
#define OPTILING_TESTS_EXECUTOR_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "context_para.h"
#include "recorder.h"

inline constexpr const char* EMPTY_EXPECT_TILING_DATA = "";

struct TilingInfo {
  int64_t tilingKey = 0;
  std::vector<int64_t> workspaceSizes;
  std::unique_ptr<uint8_t[]> tilingData;
  size_t tilingDataSize = 0;
  size_t blockNum = 0;
};

inline void ExecuteTestCase(const gert::TilingContextPara& para,
                            ge::graphStatus status = ge::GRAPH_FAILED,
                            std::optional<uint64_t> key = {}, optiling_tests::Ignored /*data*/ = {},
                            optiling_tests::Ignored /*workspaces*/ = {},
                            optiling_tests::Ignored /*reserved_bytes*/ = {}) {
  optiling_tests::RecordExpecting(para.Call(), status == ge::GRAPH_SUCCESS, key);
}

inline void ExecuteTestCaseForEle(const gert::TilingContextPara& para, ge::graphStatus status,
                                  bool checks_key, uint64_t key, bool /*checks_data*/,
                                  optiling_tests::Ignored /*data*/,
                                  optiling_tests::Ignored /*workspaces*/) {
  ExecuteTestCase(para, status, checks_key ? std::optional(key) : std::nullopt);
}

inline bool ExecuteTiling(const gert::TilingContextPara& para, TilingInfo& info) {
  const bool is_tiled = optiling_tests::RecordAndFork(para.Call());
  info.tilingKey = static_cast<int64_t>(optiling_tests::KeyMarker());
  info.workspaceSizes = {0};
  info.tilingData = optiling_tests::MadeUpData(para.tilingDataSize_);
  info.tilingDataSize = para.tilingDataSize_;
  info.blockNum = 1;
  return is_tiled;
}

#endif  // OPTILING_TESTS_EXECUTOR_H_
