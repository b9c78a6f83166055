// What the stand-ins for gtest and for the test frameworks tell the recorder.
//
// No tiler runs. A test is told that its call was tiled, and a forked twin of it is told that the
// call was refused. The assertion that holds for only one of the two shows which it expects.
#ifndef OPTILING_TESTS_RECORDER_H_
#define OPTILING_TESTS_RECORDER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "optiling_common/json.h"
#include "optiling_host/tensor.h"

namespace optiling_tests {

namespace json = optiling_common::json;

// Takes an argument that has no bearing on the call.
struct Ignored {
  Ignored() = default;
  Ignored(std::initializer_list<size_t> /*sizes*/) {}
  template <typename T>
  Ignored(const T& /*value*/) {}
};

// An attribute's value.
struct AnyValue {
  template <typename T>
  static AnyValue CreateFrom(const T& value) {
    return {json::From(value)};
  }
  json::Text value{"null"};
};

struct TestTensor {
  std::optional<gert::StorageShape> shape;  // None for an absent input.
  ge::DataType dtype = ge::DT_FLOAT;
  ge::Format format = ge::FORMAT_ND;
  ge::Format origin_format = ge::FORMAT_ND;
  const void* values = nullptr;
};

// The inputs or the outputs. `counts` tells how many tensors each operand has, if the test does.
struct TestOperands {
  std::vector<TestTensor> tensors;
  std::vector<uint32_t> counts;
};

struct TestCall {
  std::string op;
  TestOperands inputs;
  TestOperands outputs;
  std::vector<AnyValue> attrs;
  std::vector<std::string> chip_names;  // Of SoCs and of architectures.
  std::optional<uint64_t> cores;
  std::optional<uint64_t> ub_bytes;
  bool is_deterministic = false;
};

// Records a call whose outcome the test states beforehand.
void RecordExpecting(const TestCall& call, bool is_tiled, std::optional<uint64_t> key);
// Records a call whose outcome the test will examine. It returns false in the twin.
bool RecordAndFork(const TestCall& call);
// What stands for the last call's tiling key: to compare it with a number is to expect that key.
uint64_t KeyMarker();
// Tiling data for a test to read. No field is zero, since tests divide by some.
std::unique_ptr<uint8_t[]> MadeUpData(size_t size);

void NoteAssertion(int site, bool holds);
void NoteEquality(uint64_t left, uint64_t right);

struct NamedTest {
  std::string name;
  std::function<void()> run;
};
// `list` is called once main() has begun, when the parameters of all tests are known.
bool AddTests(std::function<std::vector<NamedTest>()> list);

}  // namespace optiling_tests

// Each repository of operators has this class in a namespace of its own.
namespace Ops {
namespace Math {
using optiling_tests::AnyValue;
}  // namespace Math
namespace NN {
using optiling_tests::AnyValue;
}  // namespace NN
namespace Cv {
using optiling_tests::AnyValue;
}  // namespace Cv
namespace Transformer {
using optiling_tests::AnyValue;
}  // namespace Transformer
}  // namespace Ops

namespace ge {
using optiling_tests::AnyValue;
}  // namespace ge

#endif  // OPTILING_TESTS_RECORDER_H_
