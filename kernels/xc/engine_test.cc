// One suite for the functionals of all back ends. The emulated ones run the GPU's source. The
// formulas themselves are tested in functionals/, and CP2K's stencils in tests/cp2k.

#include "kernels/xc/engine.h"

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/backend/shortage.h"
#include "kernels/xc/random_call.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::xc {
namespace {

using pw::RandomFields;
using ::testing::DoubleNear;
using ::testing::Pointwise;
using Method = pw::Differentiation::Method;
using Names = std::vector<std::string_view>;

constexpr pw::Int3 kSize = {8, 9, 6};

class EngineTest : public BackendTest<std::string> {
 protected:
  void SetUp() override {
    Open("reference");
    reference_ = std::move(backend_);
    reference_worker_ = std::move(worker_);
    Open(GetParam());
  }
  void TearDown() override {
    if (backend_ != nullptr) backend_->LimitDeviceBytes(UINT64_MAX);
  }

  Result Run(const Call& call) { return worker_.engine<Engine>().Run(call).value(); }

  void ExpectLikeReference(const std::function<Call(RandomFields&)>& make) {
    RandomFields ours(worker_, 1), theirs(reference_worker_, 1);
    const Call call = make(ours);
    ASSERT_EQ(Check(call), absl::OkStatus());
    const auto actual = OutputsOf(call, worker_).value();
    const auto expected = OutputsOf(make(theirs), reference_worker_).value();
    for (size_t i = 0; i < expected.size(); ++i) {
      double largest = 1;
      for (const double value : expected[i]) largest = std::max(largest, std::abs(value));
      EXPECT_THAT(actual[i], Pointwise(DoubleNear(1e-12 * largest), expected[i])) << "output " << i;
    }
  }

  std::unique_ptr<Backend> reference_;
  Worker reference_worker_;
};

TEST_P(EngineTest, EachFunctionalWithOneSpinAndTwo) {
  for (const Names& names : std::vector<Names>{{"pade"},
                                               {"pbe_x", "pbe_c"},
                                               {"revpbe_x"},
                                               {"pbesol_x", "pbesol_c"},
                                               {"becke88", "lyp"},
                                               {"r2scan_x", "r2scan_c"}}) {
    for (const int spins : {1, 2}) {
      SCOPED_TRACE(std::string(names[0]) + " with spins: " + std::to_string(spins));
      ExpectLikeReference(
          [&](RandomFields& random) { return RandomCall(random, kSize, spins, names); });
    }
  }
}

TEST_P(EngineTest, AGivenGradientGivesItsFlux) {
  for (const int spins : {1, 2}) {
    ExpectLikeReference([&](RandomFields& random) {
      Call call = RandomCall(random, kSize, spins, {"r2scan_x", "pbe_c"});
      for (Spin& spin : call.spins) {
        for (int k = 0; k < 3; ++k) {
          spin.gradient.push_back(random.Slabs(kSize, 2));
          spin.flux.push_back(random.Whole(kSize));
        }
      }
      return call;
    });
  }
}

TEST_P(EngineTest, EachMethodOfDerivativeAndSmoothing) {
  for (const Method method : {Method::kExact, Method::kInterpolating, Method::kSmoothing}) {
    for (const Names& names : std::vector<Names>{{"pade"}, {"pbe_x", "pbe_c"}}) {
      ExpectLikeReference([&](RandomFields& random) {
        Call call = RandomCall(random, kSize, 2, names);
        call.differentiation.method = method;
        call.differentiation.c = 2;
        call.smoothing = method == Method::kInterpolating ? 0 : 5;
        return call;
      });
    }
  }
}

TEST_P(EngineTest, TheGradientComesFromTheWavesIfThereAreAny) {
  ExpectLikeReference([](RandomFields& random) {
    Call call = RandomCall(random, kSize, 1, {"pbe_x"});
    call.spins[0].rho_waves = random.Lists(kSize, 3);
    return call;
  });
}

TEST_P(EngineTest, SeveralChunksWithNegativeDensities) {
  ExpectLikeReference([](RandomFields& random) {
    Call call = RandomCall(random, {25, 20, 18}, 1, {"becke88", "lyp"});
    for (double& value : call.spins[0].rho.boxes[1].values) value *= -1e-3;
    return call;
  });
}

TEST_P(EngineTest, ThePotentialIsTheDerivativeOfTheEnergy) {
  constexpr double kStep = 1e-4;
  RandomFields random(worker_, 1);
  Call call = RandomCall(random, {5, 4, 6}, 2, {"pbe_x", "r2scan_c"});
  call.differentiation = {call.differentiation.reciprocal, Method::kSmoothing, 3};
  call.smoothing = 25;
  Run(call);
  const Spin spin = call.spins[1];
  for (Spin& each : call.spins) each.v_rho = each.v_tau = std::nullopt;
  for (const auto& [field, potential] :
       {std::pair{spin.rho, spin.v_rho.value()}, {spin.tau.value(), spin.v_tau.value()}}) {
    double& at_origin = field.boxes[0].values[0];
    at_origin += kStep;
    const double above = Run(call).energy;
    at_origin -= 2 * kStep;
    const double below = Run(call).energy;
    at_origin += kStep;
    EXPECT_NEAR((above - below) / (2 * kStep * call.point_volume), potential.boxes[0].values[0],
                1e-7);
  }
}

TEST_P(EngineTest, TheVirialIsTheResponseToAStrainOfTheGradient) {
  constexpr double kStrain = 1e-5;
  RandomFields random(worker_, 1);
  const Call call = RandomCall(random, {5, 4, 6}, 2, {"pbe_x", "pbe_c"});
  const auto strained = [&](double strain) {
    Call changed = call;
    pw::Mat3& reciprocal = changed.differentiation.reciprocal;
    for (int a = 0; a < 3; ++a) reciprocal[0][a] -= strain * reciprocal[2][a];
    return Run(changed).energy;
  };
  EXPECT_NEAR((strained(kStrain) - strained(-kStrain)) / (2 * kStrain), Run(call).virial[0][2],
              1e-9);
}

TEST_P(EngineTest, ALargeGridGivesTheSameBitsEachTime) {
  const pw::Int3 size = is_gpu_ ? pw::Int3{120, 125, 108} : pw::Int3{20, 18, 15};
  RandomFields random(worker_, 1);
  const Call call = RandomCall(random, size, 2, {"r2scan_x", "r2scan_c"});
  EXPECT_TRUE(OutputsOf(call, worker_).value() == OutputsOf(call, worker_).value());
}

TEST_P(EngineTest, AGridThatDoesNotFitChangesNothing) {
  if (GetParam() == "cpu" || GetParam() == "reference") GTEST_SKIP() << "it has no device memory";
  RandomFields random(worker_, 1);
  const Call call = RandomCall(random, {30, 20, 20}, 1, {"pbe_x"});
  const pw::Field potential = call.spins[0].v_rho.value();
  const std::vector<double> untouched = RandomFields::ValuesOf(potential);
  backend_->LimitDeviceBytes(backend_->device_bytes() + 400'000);
  EXPECT_TRUE(Shortage::Of(worker_.engine<Engine>().Run(call).status()));
  EXPECT_EQ(RandomFields::ValuesOf(potential), untouched);
}

INSTANTIATE_TEST_SUITE_P(, EngineTest,
                         testing::ValuesIn(WithReference(WithoutOpenCl(kTestedBackends))),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::xc
