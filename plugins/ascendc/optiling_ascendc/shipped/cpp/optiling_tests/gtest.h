// The part of GoogleTest's interface that tiling tests use. No assertion ends a test: most are
// about results, which are made up here.
#ifndef OPTILING_TESTS_GTEST_H_
#define OPTILING_TESTS_GTEST_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "recorder.h"

namespace testing {

// Drops what is written to it.
struct Message {
  template <typename T>
  const Message& operator<<(const T& /*text*/) const {
    return *this;
  }
  const Message& operator<<(std::ostream& (* /*manipulator*/)(std::ostream&)) const {
    return *this;
  }
};

class Test {
 public:
  virtual ~Test() = default;
  static void SetUpTestCase() {}
  static void SetUpTestSuite() {}
  static bool HasFailure() { return false; }
  static bool HasFatalFailure() { return false; }

  template <typename Derived>
  static void Run() {
    Derived::SetUpTestCase();
    Derived::SetUpTestSuite();
    Test* test = new Derived;  // It lives as long as the process, which serves one test.
    test->SetUp();
    test->TestBody();
  }

 protected:
  virtual void SetUp() {}
  virtual void TearDown() {}
  virtual void TestBody() = 0;
};

template <typename T>
class WithParamInterface {
 public:
  using ParamType = T;
  static const T& GetParam() { return *parameter; }
  static inline const T* parameter = nullptr;
};

template <typename T>
class TestWithParam : public Test, public WithParamInterface<T> {};

template <typename T>
struct TestParamInfo {
  T param;
  size_t index = 0;
};

// Each of these gives a function that adds its values to a list of parameters.
template <typename... T>
auto Values(T... values) {
  return [=](auto& list) { (list.emplace_back(values), ...); };
}

template <typename Container>
auto ValuesIn(const Container& values) {
  return [copy = std::vector(std::begin(values), std::end(values))](auto& list) {
    for (const auto& value : copy) list.emplace_back(value);
  };
}

inline void InitGoogleTest(int* /*count*/, char** /*arguments*/) {}

namespace internal {

// Lets `return Return() = Message() << text` stand in a function that returns nothing.
struct Return {
  void operator=(const Message& /*message*/) const {
  }  // NOLINT(misc-unconventional-assign-operator)
};

inline Message Assert(int site, bool holds) {
  optiling_tests::NoteAssertion(site, holds);
  return {};
}

template <typename T>
constexpr bool kIsWhole = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename Left, typename Right>
bool Equal(const Left& left, const Right& right) {
  if constexpr (kIsWhole<Left> && kIsWhole<Right>) {
    optiling_tests::NoteEquality(static_cast<uint64_t>(left), static_cast<uint64_t>(right));
  }
  if constexpr (std::is_pointer_v<Left> && std::is_integral_v<Right>) {  // NULL
    return left == nullptr;
  } else {
    return left == right;
  }
}

template <typename Derived>
bool AddTest(const char* name) {
  return optiling_tests::AddTests(
      [name] { return std::vector<optiling_tests::NamedTest>{{name, Test::Run<Derived>}}; });
}

// A test may stand before or after its parameters, and those may be built by other initialisers.
template <typename Suite>
auto& ParameterSources() {
  static std::vector<std::function<void(std::vector<typename Suite::ParamType>&)>> sources;
  return sources;
}

template <typename Suite, typename Derived>
bool AddTestForEachParameter(const std::string& name) {
  return optiling_tests::AddTests([name] {
    std::vector<typename Suite::ParamType> parameters;
    for (const auto& source : ParameterSources<Suite>()) source(parameters);
    std::vector<optiling_tests::NamedTest> tests;
    tests.reserve(parameters.size());
    for (const typename Suite::ParamType& parameter : parameters) {
      tests.push_back({name + '/' + std::to_string(tests.size()), [parameter] {
                         Suite::parameter = &parameter;
                         Test::Run<Derived>();
                       }});
    }
    return tests;
  });
}

}  // namespace internal
}  // namespace testing

#define OPTILING_TESTS_DEFINE(Class, Base, ...)             \
  class Class : public Base {                               \
    void TestBody() override;                               \
  };                                                        \
  static const bool optiling_added_##Class = (__VA_ARGS__); \
  void Class::TestBody()

#define TEST(Suite, Name)                                       \
  OPTILING_TESTS_DEFINE(Suite##_##Name##_Test, ::testing::Test, \
                        ::testing::internal::AddTest<Suite##_##Name##_Test>(#Suite "." #Name))
#define TEST_F(Suite, Name)                           \
  OPTILING_TESTS_DEFINE(Suite##_##Name##_Test, Suite, \
                        ::testing::internal::AddTest<Suite##_##Name##_Test>(#Suite "." #Name))
#define TEST_P(Suite, Name)                                                             \
  OPTILING_TESTS_DEFINE(                                                                \
      Suite##_##Name##_Test, Suite,                                                     \
      ::testing::internal::AddTestForEachParameter<Suite, Suite##_##Name##_Test>(#Suite \
                                                                                 "." #Name))

// A function that names the tests may follow the values.
#define INSTANTIATE_TEST_SUITE_P(Prefix, Suite, ...)                                \
  static const auto& optiling_values_##Prefix##_##Suite =                           \
      ::testing::internal::ParameterSources<Suite>().emplace_back([](auto& list) {  \
        [&list](const auto& values, const auto&...) { values(list); }(__VA_ARGS__); \
      })
#define INSTANTIATE_TEST_CASE_P INSTANTIATE_TEST_SUITE_P
#define RUN_ALL_TESTS() 0

#define EXPECT_TRUE(...) ::testing::internal::Assert(__COUNTER__, static_cast<bool>(__VA_ARGS__))
#define EXPECT_FALSE(...) EXPECT_TRUE(!(__VA_ARGS__))
#define EXPECT_EQ(...) EXPECT_TRUE(::testing::internal::Equal(__VA_ARGS__))
#define EXPECT_NE(left, right) EXPECT_TRUE((left) != (right))
#define EXPECT_GT(left, right) EXPECT_TRUE((left) > (right))
#define EXPECT_GE(left, right) EXPECT_TRUE((left) >= (right))
#define EXPECT_LT(left, right) EXPECT_TRUE((left) < (right))
#define EXPECT_LE(left, right) EXPECT_TRUE((left) <= (right))
#define EXPECT_NEAR(left, right, error) EXPECT_LE(std::fabs((left) - (right)), error)
#define EXPECT_FLOAT_EQ EXPECT_EQ
#define EXPECT_DOUBLE_EQ EXPECT_EQ
#define EXPECT_STREQ(left, right) EXPECT_EQ(std::string(left), std::string(right))
#define EXPECT_STRNE(left, right) EXPECT_NE(std::string(left), std::string(right))
#define EXPECT_NO_THROW(...) EXPECT_TRUE(([&] { __VA_ARGS__; }(), true))
#define EXPECT_NO_FATAL_FAILURE EXPECT_NO_THROW

#define ASSERT_TRUE EXPECT_TRUE
#define ASSERT_FALSE EXPECT_FALSE
#define ASSERT_EQ EXPECT_EQ
#define ASSERT_NE EXPECT_NE
#define ASSERT_GT EXPECT_GT
#define ASSERT_GE EXPECT_GE
#define ASSERT_LT EXPECT_LT
#define ASSERT_LE EXPECT_LE
#define ASSERT_NEAR EXPECT_NEAR
#define ASSERT_FLOAT_EQ EXPECT_EQ
#define ASSERT_DOUBLE_EQ EXPECT_EQ
#define ASSERT_STREQ EXPECT_STREQ
#define ASSERT_STRNE EXPECT_STRNE
#define ASSERT_NO_THROW EXPECT_NO_THROW
#define ASSERT_NO_FATAL_FAILURE EXPECT_NO_THROW

#define SUCCEED() EXPECT_TRUE(true)
#define ADD_FAILURE() EXPECT_TRUE(false)
#define FAIL() return ::testing::internal::Return() = ADD_FAILURE()
#define GTEST_SKIP() return ::testing::internal::Return() = ::testing::Message()
#define SCOPED_TRACE(...) static_cast<void>(0)

#endif  // OPTILING_TESTS_GTEST_H_
