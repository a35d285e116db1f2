// One suite for the triples engines of all back ends, against the reference on random tensors.
// tests/daemon/triples_test.cc holds the reference itself to real molecules.

#include "kernels/triples/engine.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/triples/random_tensors.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::triples {
namespace {

uint64_t TuplesIn(const Problem& problem) { return NumTuples(problem.layout()); }

Problem OpenShell(Orbitals alpha, Orbitals beta, int naux = 0, bool is_complex = false) {
  return {.no = alpha.no, .nv = alpha.nv, .is_complex = is_complex, .beta = beta, .naux = naux};
}

// Computes a range of tuples, with a pause after every `pause` boxes.
Energies Compute(Calculator& calculator, const Problem& problem, uint64_t first, uint64_t count,
                 int pause = INT32_MAX) {
  std::atomic<int> asked = 0;
  Sweep sweep(problem.layout(), {first, count}, calculator.box_shape(),
              [&] { return asked++ >= pause; });
  for (; sweep.tuples_done() < count; asked = 0) {
    if (const absl::Status status = calculator.Advance(sweep); !status.ok()) {
      ADD_FAILURE() << status;
      break;
    }
  }
  return sweep.energies();
}

TEST(HostTensorsTest, AnyPiecesAndEitherOrderGiveTheSameLayout) {
  for (Problem problem : {Problem{3, 5, false, true},
                          {4, 3, true, true},
                          {1, 2, true},
                          {2, 1},
                          {6, 50},
                          OpenShell({3, 4}, {2, 5}, 0, true),
                          OpenShell({3, 4}, {2, 5}, 7)}) {
    const auto whole = RandomTensors(problem);
    for (const bool row_major : {false, true}) {
      problem.row_major.fill(row_major);
      for (const size_t most : {3, 40, 700000}) {
        EXPECT_TRUE(std::ranges::equal(RandomTensors(problem, most)->storage(), whole->storage()));
      }
    }
  }
}

class EngineTest : public BackendTest<std::string> {
 protected:
  void SetUp() override {
    Open(GetParam());
    if (!IsSkipped()) engine_ = &worker_.engine<Engine>();
  }

  // Returns whether the tensors were streamed.
  bool ExpectAsTheReference(const Problem& problem, uint64_t first, uint64_t count,
                            uint64_t budget = UINT64_MAX) {
    SCOPED_TRACE(testing::Message()
                 << "no " << problem.no << ", nv " << problem.nv << ", complex "
                 << problem.is_complex << ", " << count << " tuples from " << first);
    const auto host_tensors = RandomTensors(problem);
    const uint64_t idle_bytes = backend_->device_bytes();
    const auto calculator = engine_->Load(host_tensors, budget).value();
    EXPECT_LE(backend_->device_bytes() - idle_bytes, budget);
    const Energies ours = Compute(*calculator, problem, first, count);
    const Energies theirs =
        Compute(*reference_.engine<Engine>().Load(host_tensors, 0).value(), problem, first, count);
    EXPECT_EQ(std::abs(theirs.t) > 1e-6, (problem.no > 1 || problem.beta) && count > 0)
        << "the case tests nothing";
    const auto tolerance = static_cast<double>(1e-13 * (1 + std::abs(theirs.t)));
    EXPECT_NEAR(ours.t, theirs.t, tolerance);
    EXPECT_NEAR(ours.ct, theirs.ct, tolerance);
    return calculator->streamed();
  }

  Engine* engine_ = nullptr;
  const Worker reference_ = ReferenceBackend().NewWorker();
};

TEST_P(EngineTest, WholeJobsOfEveryKind) {
  for (const bool is_complex : {false, true}) {
    for (const bool with_ct : {false, true})
      ExpectAsTheReference({3, 5, is_complex, with_ct}, 0, TuplesIn({3, 5}));
  }
}

TEST_P(EngineTest, TheSmallestJobs) {
  for (const Problem& problem : {Problem{1, 1}, {1, 4}, {4, 1}, {2, 2, true, true}}) {
    ExpectAsTheReference(problem, 0, TuplesIn(problem));
  }
}

TEST_P(EngineTest, EveryHeightOfTile) {
  for (const int no : {4, 5, 6, 7, 8, 9, 10, 12, 17}) {
    for (const bool is_complex : {false, true})
      ExpectAsTheReference({no, 4, is_complex}, 3, IsSlow() ? 3 : 13);
  }
}

TEST_P(EngineTest, RunsWiderThanATileAndLongSums) {
  ExpectAsTheReference({5, 60}, 50, IsSlow() ? 45 : 2500);
  ExpectAsTheReference({2, 40, true, true}, 780, IsSlow() ? 80 : 5000);
  if (!IsSlow()) ExpectAsTheReference({41, 35, false, true}, 600, 6);
}

TEST_P(EngineTest, StreamsWithinABudget) {
  for (const uint64_t budget : {75'000, 200'000}) {
    EXPECT_EQ(ExpectAsTheReference({2, 16, true, true}, 120, IsSlow() ? 40 : 600, budget),
              GetParam() != "cpu");
  }
  if (!IsSlow()) ExpectAsTheReference({3, 50}, 0, TuplesIn({3, 50}), 3'000'000);
}

TEST_P(EngineTest, RefusesABudgetThatNothingFits) {
  if (GetParam() == "cpu") GTEST_SKIP() << "it has no device memory";
  const absl::Status status = engine_->Load(RandomTensors({3, 5}), 1000).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(std::string(status.message()),
              testing::ContainsRegex("at least [0-9]+ bytes .* 1000 are"));
}

TEST_P(EngineTest, PausesChangeNoBit) {
  const int nv = IsSlow() ? 5 : 40;
  for (const Problem& problem : {Problem{4, nv, false, true}, OpenShell({4, nv}, {3, nv})}) {
    if (problem.beta && GetParam() == "opencl") continue;
    const auto calculator = engine_->Load(RandomTensors(problem), UINT64_MAX).value();
    const Energies straight = Compute(*calculator, problem, 0, TuplesIn(problem));
    for (const int pause : {1, 4}) {
      const Energies paused = Compute(*calculator, problem, 0, TuplesIn(problem), pause);
      EXPECT_EQ(paused.t, straight.t);
      EXPECT_EQ(paused.ct, straight.ct);
    }
  }
}

// What OpenCL lacks.
class FullEngineTest : public EngineTest {
 protected:
  void SetUp() override {
    EngineTest::SetUp();
    if (IsSkipped() || GetParam() != "opencl") return;
    EXPECT_TRUE(absl::IsUnimplemented(
        engine_->Load(RandomTensors(OpenShell({2, 2}, {1, 3})), UINT64_MAX).status()));
    GTEST_SKIP() << "it has only closed shells without factors";
  }

  void ExpectAllAsTheReference(const Problem& problem) {
    ExpectAsTheReference(problem, 0, TuplesIn(problem));
  }

  // A few tuples from the middle of each spin case.
  void ExpectSomeAsTheReference(const Problem& problem, uint64_t count,
                                uint64_t budget = UINT64_MAX) {
    uint64_t before = 0;
    for (const SpinCase& spin_case : SpinCasesOf(problem.layout())) {
      const uint64_t all = NumTuples(problem.layout(), spin_case);
      const bool is_streamed =
          ExpectAsTheReference(problem, before + all / 3, std::min(count, all / 2), budget);
      EXPECT_EQ(is_streamed, budget != UINT64_MAX && GetParam() != "cpu");
      before += all;
    }
  }
};

TEST_P(FullEngineTest, OpenShells) {
  ExpectAllAsTheReference(OpenShell({4, 4}, {3, 5}));
  ExpectAllAsTheReference(OpenShell({3, 3}, {4, 4}, 0, true));
}

TEST_P(FullEngineTest, SpinSpacesThatAreEmptyOrSmall) {
  for (const Problem& problem :
       {OpenShell({3, 4}, {0, 7}), OpenShell({0, 0}, {3, 4}), OpenShell({4, 0}, {3, 4}),
        OpenShell({2, 2}, {1, 1}), OpenShell({1, 4}, {1, 4}), OpenShell({0, 0}, {0, 0})}) {
    ExpectAllAsTheReference(problem);
  }
}

TEST_P(FullEngineTest, OpenShellsOfSeveralTiles) {
  ExpectSomeAsTheReference(OpenShell({14, 5}, {13, 7}), 3);
  ExpectSomeAsTheReference(OpenShell({5, 31}, {4, 40}), IsSlow() ? 35 : 1200);
}

TEST_P(FullEngineTest, Factors) {
  ExpectAllAsTheReference({.no = 3, .nv = 5, .naux = 21});
  ExpectAllAsTheReference(OpenShell({3, 4}, {3, 3}, 7));
  if (!IsSlow()) ExpectSomeAsTheReference({.no = 5, .nv = 85, .naux = 40}, 100);
}

TEST_P(FullEngineTest, StreamsWithinABudget) {
  ExpectSomeAsTheReference(OpenShell({3, 14}, {3, 13}), IsSlow() ? 12 : 400, 200'000);
  ExpectSomeAsTheReference({.no = 2, .nv = 20, .naux = 70}, IsSlow() ? 12 : 400, 300'000);
  ExpectSomeAsTheReference(OpenShell({3, 16}, {2, 15}, 70), IsSlow() ? 5 : 100, 400'000);
}

TEST(HostTensorsTest, WithFactorsTakeLittleMoreThanTheInputs) {
  const Problem problem = {.no = 10, .nv = 100, .naux = 300};
  uint64_t inputs = 0;
  for (const Block block : problem.blocks()) inputs += problem.DoublesOf(block);
  EXPECT_LT(HostTensors::Create(problem).value()->storage().size(), 1.2 * inputs);
}

INSTANTIATE_TEST_SUITE_P(, FullEngineTest, testing::ValuesIn(kTestedBackends),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(, EngineTest, testing::ValuesIn(kTestedBackends),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::triples
