// What every back end has besides its engines.

#include <cmath>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/backend_fixture.h"

namespace rankmux {
namespace {

class AnyBackendTest : public BackendTest<std::string> {
 protected:
  void SetUp() override { Open(GetParam()); }
};

TEST_P(AnyBackendTest, ListsTheKindsThatItsWorkersHave) {
  std::vector<std::string> engines;
  engines.reserve(worker_.engines.size());
  for (const auto& [kind, engine] : worker_.engines) engines.push_back(kind);
  EXPECT_EQ(backend_->kinds(), engines);
  EXPECT_THAT(engines, testing::IsSupersetOf({"grid", "multiply", "triples"}));
}

TEST_P(AnyBackendTest, ASoundDeviceIsUsableEvenIfItIsFull) {
  EXPECT_TRUE(backend_->IsDeviceUsable());
  backend_->LimitDeviceBytes(1);
  EXPECT_TRUE(backend_->IsDeviceUsable());
  backend_->LimitDeviceBytes(UINT64_MAX);
}

TEST_P(AnyBackendTest, GrowingAnArrayKeepsValuesAndAppendsZeros) {
  ArrayEngine& arrays = *worker_.arrays;
  const std::unique_ptr<DeviceArray> array = arrays.NewArray();
  std::vector<double> expected;
  for (const int length : {3, 4, 5, 6, 7, 100000}) {
    ASSERT_EQ(arrays.Grow(*array, length), absl::OkStatus());
    expected.resize(length);
    std::vector<double> values(array->span().length, NAN);
    ASSERT_EQ(arrays.Read(array->span(), values), absl::OkStatus());
    ASSERT_EQ(values, expected);
    expected.back() = length;
    ASSERT_EQ(arrays.Write(array->span().Slice(length - 1, 1), {&expected.back(), 1}),
              absl::OkStatus());
  }
}

INSTANTIATE_TEST_SUITE_P(, AnyBackendTest, testing::ValuesIn(kTestedBackends),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux
