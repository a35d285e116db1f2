// One suite for the triples engines of all back ends, against the reference on random tensors.
// tests/daemon/triples_test.cc holds the reference itself to real molecules.

#include "kernels/triples/engine.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/triples/random_tensors.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::triples {
namespace {

// Computes a range of tuples, with a pause after every `pause` boxes.
Energies Compute(Calculator& calculator, int nv, uint64_t first, uint64_t count,
                 int pause = INT32_MAX) {
  std::atomic<int> asked = 0;
  Sweep sweep(nv, first, count, calculator.box_shape(), [&] { return asked++ >= pause; });
  for (; sweep.tuples_done() < count; asked = 0) {
    if (const absl::Status status = calculator.Advance(sweep); !status.ok()) {
      ADD_FAILURE() << status;
      break;
    }
  }
  return sweep.energies();
}

TEST(HostTensorsTest, AnyPiecesAndEitherOrderGiveTheSameLayout) {
  for (Problem problem :
       {Problem{3, 5, false, true}, {4, 3, true, true}, {1, 2, true}, {2, 1}, {6, 50}}) {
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
    const int nv = static_cast<int>(problem.nv);
    const auto host_tensors = RandomTensors(problem);
    const uint64_t idle_bytes = backend_->device_bytes();
    const auto calculator = engine_->Load(host_tensors, budget).value();
    EXPECT_LE(backend_->device_bytes() - idle_bytes, budget);
    const Energies ours = Compute(*calculator, nv, first, count);
    const Energies theirs =
        Compute(*reference_.engine<Engine>().Load(host_tensors, 0).value(), nv, first, count);
    EXPECT_EQ(theirs.t < -1e-6, problem.no > 1 && count > 0) << "the case tests nothing";
    const auto tolerance = static_cast<double>(1e-13 * (1 - theirs.t));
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
      ExpectAsTheReference({3, 5, is_complex, with_ct}, 0, NumTuples(5));
  }
}

TEST_P(EngineTest, TheSmallestJobs) {
  for (const Problem& problem : {Problem{1, 1}, {1, 4}, {4, 1}, {2, 2, true, true}}) {
    ExpectAsTheReference(problem, 0, NumTuples(problem.nv));
  }
}

TEST_P(EngineTest, EveryHeightOfTile) {
  for (const int no : {4, 5, 6, 8, 9, 12, 17}) {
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
  for (const uint64_t budget : {60'000, 200'000}) {
    EXPECT_EQ(ExpectAsTheReference({2, 16, true, true}, 120, IsSlow() ? 40 : 600, budget),
              GetParam() != "cpu");
  }
  if (!IsSlow()) ExpectAsTheReference({3, 50}, 0, NumTuples(50), 3'000'000);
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
  const auto calculator = engine_->Load(RandomTensors({4, nv, false, true}), UINT64_MAX).value();
  const Energies straight = Compute(*calculator, nv, 0, NumTuples(nv));
  for (const int pause : {1, 4}) {
    const Energies paused = Compute(*calculator, nv, 0, NumTuples(nv), pause);
    EXPECT_EQ(paused.t, straight.t);
    EXPECT_EQ(paused.ct, straight.ct);
  }
}

INSTANTIATE_TEST_SUITE_P(, EngineTest, testing::ValuesIn(kTestedBackends),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::triples
