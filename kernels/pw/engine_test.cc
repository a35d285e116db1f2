// One suite for the transforms of all back ends. The emulated ones run the GPU's source.

#include "kernels/pw/engine.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/backend/shortage.h"
#include "kernels/pw/random_fields.h"
#include "kernels/pw/validation.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::pw {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Values = std::vector<double>;
using Maker = std::function<Transform(RandomFields&)>;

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

  // Returns all outputs, end to end.
  static Values Run(const Transform& transform, Worker& worker) {
    EXPECT_EQ(Check(transform), absl::OkStatus());
    EXPECT_EQ(worker.engine<Engine>().Run(transform), absl::OkStatus());
    Values all;
    for (const Term& output : transform.outputs) {
      const Values values = RandomFields::ValuesOf(output.field);
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

  void ExpectLikeReference(const Maker& make, uint32_t seed = 1) {
    RandomFields ours(worker_, seed), theirs(reference_worker_, seed);
    const Values expected = Run(make(theirs), reference_worker_);
    double largest = 0;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    EXPECT_THAT(Run(make(ours), worker_), Pointwise(DoubleNear(1e-13 * largest), expected));
  }

  std::unique_ptr<Backend> reference_;
  Worker reference_worker_;
};

TEST_P(EngineTest, AnOutputMayLeaveOutSomeOfItsLists) {
  const auto second_list = [&](bool alone) {
    RandomFields random(worker_, 1);
    Transform transform = {{{random.Whole({6, 5, 4})}}, {{random.Lists({6, 5, 4}, 3)}}};
    auto& lists = transform.outputs[0].field.coefficients;
    if (alone) lists[0] = lists[2] = {};
    Run(transform, worker_);
    EXPECT_EQ(Check({transform.outputs, transform.inputs}).ok(), !alone);
    return Values(lists[1].begin(), lists[1].end());
  };
  EXPECT_THAT(second_list(true),
              testing::AllOf(testing::Not(testing::IsEmpty()), second_list(false)));
}

TEST_P(EngineTest, BoxesAreAddedUpAndFilledPeriodically) {
  Values wraps = {1, 2, 3, 4}, overlaps = {10}, filled(5);
  const Transform transform = {
      {{{{3, 1, 1}, {{{2, 0, 0}, {4, 1, 1}, wraps}, {{1, 0, 0}, {1, 1, 1}, overlaps}}}}},
      {{{{3, 1, 1}, {{{1, 0, 0}, {5, 1, 1}, filled}}}}}};
  EXPECT_THAT(Run(transform, worker_), Pointwise(DoubleNear(1e-14), {13, 5, 2, 13, 5}));
}

TEST_P(EngineTest, DifferentiatesAWave) {
  constexpr Int3 kSize = {6, 5, 8};
  RandomFields random(worker_, 1);
  const Transform transform = {
      {{random.Whole(kSize)}}, {{random.Whole(kSize), 1, 2}}, random.Reciprocal()};
  const auto& row = transform.reciprocal[1];
  Values expected;
  for (int i = 0; i < PointsOf(kSize); ++i) {
    const int x = i % 6, y = i / 6 % 5, z = i / 30;
    const double phase = 2 * std::numbers::pi * (x / 6.0 - 2 * y / 5.0 + 3 * z / 8.0);
    transform.inputs[0].field.boxes[0].values[i] = std::sin(phase);
    expected.push_back(2 * (row[0] - 2 * row[1] + 3 * row[2]) * std::cos(phase));
  }
  EXPECT_THAT(Run(transform, worker_), Pointwise(DoubleNear(1e-13), expected));
}

TEST_P(EngineTest, TheLastWaveOfAnEvenCoarseGridHasNoPartner) {
  Values coarse = {1, -1}, coefficients(8), fine(4);
  const std::vector<int32_t> slots = {0, 1, 2, 3};
  const std::span<const int32_t> list = slots;
  const Waves waves = Waves::Create({4, 1, 1}, {&list, 1}).value();
  const auto table = worker_.arrays->NewArray();
  const Transform transform = {{{{{2, 1, 1}, {{{}, {2, 1, 1}, coarse}}}}},
                               {{{{4, 1, 1},
                                  {},
                                  &waves,
                                  waves.CopyToDevice(*worker_.arrays, *table).value(),
                                  {coefficients}}},
                                {{{4, 1, 1}, {{{}, {4, 1, 1}, fine}}}}}};
  Run(transform, worker_);
  EXPECT_THAT(coefficients, Pointwise(DoubleNear(1e-15), {0, 0, 0, 0, 0, 0, 1, 0}));
  EXPECT_THAT(fine, Pointwise(DoubleNear(1e-15), {1, 0, -1, 0}));
}

TEST_P(EngineTest, LevelsToWavesAndBack) {
  const std::vector<std::vector<Int3>> cases = {{{12, 10, 8}, {8, 6, 5}, {4, 4, 3}, {2, 1, 1}},
                                                {{9, 15, 7}, {5, 9, 3}},
                                                {{7, 12, 11}, {7, 6, 4}},
                                                {{1, 1, 1}}};
  for (const std::vector<Int3>& levels : cases) {
    const Int3& finest = levels[0];
    SCOPED_TRACE(testing::PrintToString(finest));
    ExpectLikeReference([&](RandomFields& random) {
      Transform density = {{}, {{random.Slabs(finest, 16)}, {random.Lists(finest, 5)}}};
      for (const Int3& level : levels) density.inputs.push_back({random.Halos(level, 4)});
      return density;
    });
    ExpectLikeReference([&](RandomFields& random) {
      Transform potential = {{{random.Slabs(finest, 3)}}};
      for (const Int3& level : levels)
        potential.outputs.push_back(
            {random.Halos(level, 3), kNoDerivative, 1.0 * finest[1] / level[1]});
      return potential;
    });
  }
}

TEST_P(EngineTest, ListsInFullAndHalfSpace) {
  for (const bool is_half : {false, true}) {
    const Int3 size = is_half ? Int3{9, 5, 7} : Int3{8, 6, 5};
    ExpectLikeReference([&](RandomFields& random) {
      return Transform{{{random.Lists(size, 4, is_half)}}, {{random.Slabs(size, 2)}}};
    });
    ExpectLikeReference([&](RandomFields& random) {
      return Transform{{{random.Slabs(size, 2)}}, {{random.Lists(size, 4, is_half)}}};
    });
  }
}

TEST_P(EngineTest, RandomTermsOfEveryForm) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    const auto make = [seed](RandomFields& random) {
      std::mt19937 dice(seed);
      const auto below = [&](int limit) { return static_cast<int>(dice() % limit); };
      Transform transform = {.reciprocal = random.Reciprocal()};
      for (std::vector<Term>* terms : {&transform.inputs, &transform.outputs}) {
        for (int count = 1 + below(3); count > 0; --count) {
          const Int3 size = {2 + below(8), 2 + below(8), 2 + below(8)};
          terms->push_back({below(2) == 0 ? random.Halos(size, 2) : random.Lists(size, 3),
                            below(4) - 1, 0.5 * (1 + below(3))});
        }
      }
      return transform;
    };
    ExpectLikeReference(make, seed);
  }
}

TEST_P(EngineTest, ALargeGridSurvivesTheRoundTripWithTheSameBitsEachTime) {
  const Int3 size = is_gpu_ ? Int3{150, 144, 125} : IsSlow() ? Int3{20, 18, 15} : Int3{60, 54, 50};
  RandomFields random(worker_, 1);
  const Field values = random.Slabs(size, 16), waves = random.Lists(size, 16);
  const Values before = RandomFields::ValuesOf(values);
  const Values coefficients = Run({{{values}}, {{waves}}}, worker_);
  EXPECT_TRUE(Run({{{values}}, {{waves}}}, worker_) == coefficients);
  const Values after = Run({{{waves}}, {{random.Slabs(size, 16)}}}, worker_);
  for (size_t i = 0; i < before.size(); ++i) ASSERT_LT(std::abs(after[i] - before[i]), 1e-14) << i;
}

TEST_P(EngineTest, OutputsMayOverlapTheInputs) {
  ExpectLikeReference([](RandomFields& random) {
    const Field field = random.Slabs({6, 7, 4}, 3);
    return Transform{{{field}}, {{field, 0}, {random.Whole({6, 7, 4}), 2}}, random.Reciprocal()};
  });
}

TEST_P(EngineTest, BoxesCanStayOnTheDevice) {
  const auto array = worker_.arrays->NewArray();
  ASSERT_EQ(worker_.arrays->Grow(*array, 5), absl::OkStatus());
  const Field kept = {{2, 1, 1}, {{{1, 0, 0}, {3, 1, 1}, {array->span().data + 1, 3}, true}}};
  Values values = {1, 2}, all(5);
  const Field on_host = {{2, 1, 1}, {{{}, {2, 1, 1}, values}}};
  ASSERT_EQ(worker_.engine<Engine>().Run({{{on_host}}, {{kept}}}), absl::OkStatus());
  ASSERT_EQ(worker_.arrays->Read(array->span(), all), absl::OkStatus());
  EXPECT_THAT(all, Pointwise(DoubleNear(1e-15), {0, 2, 1, 2, 0}));
  EXPECT_THAT(Run({{{kept}}, {{on_host}}}, worker_), Pointwise(DoubleNear(1e-15), {1, 4}));
}

TEST_P(EngineTest, AGridThatDoesNotFitIsRefusedWithAllThatItLacks) {
  if (GetParam() == "cpu" || GetParam() == "reference") GTEST_SKIP() << "it has no device memory";
  constexpr Int3 kSize = {30, 20, 20};
  RandomFields random(worker_, 1);
  const Transform transform = {{{random.Slabs(kSize, 2)}}, {{random.Lists(kSize, 2)}}};
  const Values untouched = RandomFields::ValuesOf(transform.outputs[0].field);
  backend_->LimitDeviceBytes(backend_->device_bytes() + 1000);
  const absl::Status status = worker_.engine<Engine>().Run(transform);
  EXPECT_GE(Shortage::Of(status).value_or(Shortage()).wanted, 32 * PointsOf(kSize)) << status;
  EXPECT_EQ(RandomFields::ValuesOf(transform.outputs[0].field), untouched);

  backend_->LimitDeviceBytes(UINT64_MAX);
  EXPECT_NE(Run(transform, worker_), untouched);
}

INSTANTIATE_TEST_SUITE_P(, EngineTest,
                         testing::ValuesIn(WithReference(WithoutOpenCl(kTestedBackends))),
                         [](const auto& info) { return info.param; });

TEST(Waves, HalfSpaceStandsForBothOfEachPair) {
  const std::vector<int32_t> first = {4}, second = {0, 2};
  const std::vector<std::span<const int32_t>> lists = {first, second};
  const Waves waves = Waves::Create({1, 5, 1}, lists).value();
  EXPECT_THAT(waves.entries().first(5), ElementsAre(1, ~0, 2, ~2, 0));
}

}  // namespace
}  // namespace rankmux::pw
