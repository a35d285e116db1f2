// The dense engine of every back end, against the reference.

#include "kernels/dense/engine.h"

#include <algorithm>
#include <cmath>

#include "gmock/gmock.h"
#include "kernels/backend/shortage.h"
#include "kernels/dense/panels.h"
#include "kernels/dense/plain.h"
#include "kernels/dense/random_call.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::dense {
namespace {

using enum Routine;
using ::testing::DoubleNear;
using ::testing::Pointwise;

constexpr std::array kRoutines = {kMultiply,       kSolve,  kFactorise,  kInvertTriangle,
                                  kInvertFactored, kReduce, kDiagonalise};

double LargestDifference(const PlainMatrix& a, const PlainMatrix& b) {
  double largest = 0;
  for (size_t i = 0; i < a.values.size(); ++i)
    largest = std::max(largest, std::abs(a.values[i] - b.values[i]));
  return a.IsFinite() ? largest : INFINITY;
}

class EngineTest : public BackendTest<std::string> {
 protected:
  void SetUp() override {
    Open(GetParam());
    reference_ = LoadPlugin("kernels/backend/plugins", "reference").value()->open("cpu").value();
    plain_ = reference_->NewWorker();
  }
  void TearDown() override {
    if (backend_ != nullptr) backend_->LimitDeviceBytes(UINT64_MAX);
  }

  Engine& engine() const { return worker_.engine<Engine>(); }

  // `ours` must have been made with `size` and `seed`. Later changes to it must keep its result.
  void ExpectLikeReference(const RandomCall& ours, int size, uint32_t seed) const {
    SCOPED_TRACE(testing::Message()
                 << "routine " << static_cast<int>(ours.call.routine) << ", seed " << seed);
    const auto given = ours.Run(engine());
    ASSERT_TRUE(given.ok()) << given.status();
    const RandomCall same(ours.call.routine, ours.call.is_complex, size, seed);
    const auto wanted = same.Run(plain_.engine<Engine>()).value();
    for (size_t i = 0; i < wanted.size(); ++i) {
      double largest = 1;
      for (const double value : wanted[i]) largest = std::max(largest, std::abs(value));
      ASSERT_THAT((*given)[i], Pointwise(DoubleNear(1e-13 * largest), wanted[i]));
    }
  }

  std::unique_ptr<Backend> reference_;
  Worker plain_;
};

TEST_P(EngineTest, EachRoutineWithAnyOptionsAndDistribution) {
  for (const Routine routine : kRoutines) {
    for (uint32_t seed = 0; seed < (routine == kMultiply ? 120U : 30U); ++seed) {
      const int size = 1 + static_cast<int>(seed % 30);
      ExpectLikeReference(RandomCall(routine, seed % 2 == 0, size, seed), size, seed);
    }
  }
}

TEST_P(EngineTest, MatricesOfSeveralThreadBlocks) {
  for (const Routine routine : {kMultiply, kSolve, kFactorise})
    ExpectLikeReference(RandomCall(routine, false, 400, 3), 400, 3);
}

// The CPU makes no panels, and the reference would take too long.
TEST_P(EngineTest, LargeProductsInPanelsGiveWhatTheCpuGives) {
  if (GetParam() == "cpu") GTEST_SKIP() << "it is the measure";
  plain_ = {};
  reference_ = LoadPlugin("kernels/backend/plugins", "cpu").value()->open("cpu").value();
  plain_ = reference_->NewWorker();
  for (uint32_t seed = 0, left = IsSlow() ? 3 : 12; left > 0; ++seed) {
    const RandomCall random(kMultiply, seed % 2 == 0, 901, seed);
    if (!SuitsPanels(random.call)) continue;
    ExpectLikeReference(random, 901, seed);
    --left;
  }
}

TEST_P(EngineTest, DegenerateLevelsGetOrthonormalEigenvectors) {
  for (const bool is_complex : {false, true}) {
    // Three levels, in a basis that mixes them.
    const RandomCall random(kDiagonalise, is_complex, 40, 5);
    const Call& call = random.call;
    std::vector<double> unused;
    const PlainMatrix basis = PlainMatrix::Of(call.a, is_complex).Eigenvectors(unused);
    PlainMatrix levels(basis.rows, basis.rows);
    for (int i = 0; i < basis.rows; ++i) levels(i, i) = i % 3 - 1;
    const PlainMatrix a = basis * levels * basis.After(MatrixOp::kAdjoint);
    a.WriteTo(call.a, is_complex);

    ASSERT_EQ(engine().Run(call).value(), Outcome::kDone);
    const PlainMatrix z = PlainMatrix::Of(call.c, is_complex);
    PlainMatrix found(z.columns, z.columns);
    for (int i = 0; i < z.columns; ++i) found(i, i) = call.eigenvalues[i];
    EXPECT_NEAR(call.eigenvalues[0], -1, 1e-13);
    EXPECT_TRUE(std::ranges::is_sorted(call.eigenvalues));
    EXPECT_LT(LargestDifference(a * z, z * found), 1e-13);
    EXPECT_LT(LargestDifference(z.After(MatrixOp::kAdjoint) * z, PlainMatrix::Identity(z.columns)),
              1e-13);
  }
}

TEST_P(EngineTest, WhatHasNoSolutionIsTold) {
  const auto outcome_with = [&](Routine routine, double corner) {
    const RandomCall random(routine, false, 20, 1);
    Matrix spoilt = random.call.a.rows.size > 0 ? random.call.a : random.call.c;
    PlainMatrix whole = PlainMatrix::Of(spoilt, false);
    whole(0, 0) = corner;
    if (spoilt.form == Form::kUnitTriangular) whole(0, 1) = whole(1, 0) = corner;
    whole.WriteTo(spoilt, false);
    return engine().Run(random.call).value();
  };
  for (const Routine routine : kRoutines) {
    EXPECT_EQ(outcome_with(routine, NAN), Outcome::kNoSolution) << static_cast<int>(routine);
    EXPECT_EQ(outcome_with(routine, INFINITY), Outcome::kNoSolution) << static_cast<int>(routine);
    EXPECT_EQ(outcome_with(routine, 3), Outcome::kDone) << static_cast<int>(routine);
  }
  EXPECT_EQ(outcome_with(kFactorise, -1), Outcome::kNoSolution);
  EXPECT_EQ(outcome_with(kInvertFactored, 0), Outcome::kNoSolution);
}

TEST_P(EngineTest, TheSameCallGivesTheSameBits) {
  const int size = IsSlow() ? 60 : 700;
  for (const Routine routine : kRoutines) {
    EXPECT_TRUE(RandomCall(routine, false, size, 1).Run(engine()).value() ==
                RandomCall(routine, false, size, 1).Run(engine()).value());
  }
}

TEST_P(EngineTest, AGatheredOperandStandsForItsPartsAndIsLeftAlone) {
  for (const Routine routine : {kMultiply, kSolve, kReduce}) {
    const bool is_complex = routine == kSolve;
    const std::unique_ptr<DeviceArray> array = worker_.arrays->NewArray();
    for (int use = 0; use < 2; ++use) {
      RandomCall random(routine, is_complex, 25, 7);
      Matrix& a = random.call.a;
      if (use == 0) {
        ASSERT_TRUE(worker_.arrays->Grow(*array, a.elements() * random.call.width()).ok());
        ASSERT_EQ(engine().Gather(a, is_complex, array->span()).value(), Outcome::kDone);
      }
      a.parts.clear();
      a.gathered = array->span().data;
      ExpectLikeReference(random, 25, 7);
    }
  }
}

TEST_P(EngineTest, AProductThatDoesNotFitIsCut) {
  if (GetParam() == "cpu") GTEST_SKIP() << "it has no device memory";
  backend_->LimitDeviceBytes(backend_->device_bytes() + 150'000);
  for (uint32_t seed = 0; seed < 30; ++seed)
    ExpectLikeReference(RandomCall(kMultiply, seed % 2 == 0, 101, seed), 101, seed);
}

TEST_P(EngineTest, AnythingElseThatDoesNotFitChangesNothing) {
  if (GetParam() == "cpu") GTEST_SKIP() << "it has no device memory";
  const RandomCall random(kReduce, false, 150, 1);
  const PlainMatrix before = PlainMatrix::Of(random.call.c, false);
  const uint64_t each = before.values.size() * sizeof(double);
  backend_->LimitDeviceBytes(backend_->device_bytes() + each +
                             (80 << 10));  // And a chunk for small arrays.
  const std::optional<Shortage> shortage = Shortage::Of(engine().Run(random.call).status());
  EXPECT_EQ(shortage.value_or(Shortage()).wanted, 2 * each);
  EXPECT_EQ(PlainMatrix::Of(random.call.c, false).values, before.values);
}

INSTANTIATE_TEST_SUITE_P(, EngineTest, testing::ValuesIn(WithoutOpenCl(kTestedBackends)),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::dense
