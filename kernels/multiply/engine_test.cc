// One suite for the multiply engines of all back ends. The emulated ones run the GPU's source.
// Operands are small integers, so results must be exact, except in the test of reproducible
// rounding.

#include "kernels/multiply/engine.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::multiply {
namespace {

using Values = std::vector<double>;

// A C block, and the k of each of its tasks.
struct Block {
  int m, n;
  std::vector<int> ks;
};

// A batch in no order, with a gap of one element before each C block and after the last.
struct Problem {
  explicit Problem(const std::vector<Block>& blocks, int seed = 1) : random(seed) {
    int64_t c_length = 1, pack_length = 1;
    for (const auto& [m, n, ks] : blocks) {
      for (const int k : ks) {
        tasks.push_back({.m = m, .n = n, .k = k, .c = c_length});
        pack_length = std::max(pack_length, int64_t{2} * k * std::max(m, n));
      }
      c_length += int64_t{m} * n + 1;
    }
    std::ranges::shuffle(tasks, random);
    for (Task& task : tasks) {
      task.a = Draw(0, pack_length - int64_t{task.m} * task.k);
      task.b = Draw(0, pack_length - int64_t{task.n} * task.k);
    }
    for (auto [values, length] : {std::pair{&a, pack_length}, {&b, pack_length}, {&c, c_length}}) {
      std::generate_n(std::back_inserter(*values), length, [&] { return Draw(-4, 4); });
    }
  }

  int64_t Draw(int64_t least, int64_t most) {
    return std::uniform_int_distribution(least, most)(random);
  }

  void MakeInexact() {
    for (double& value : a) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  }

  Values Expected(int repeats = 1) const {
    Values sums = c;
    for (const Task& task : tasks) {
      for (int64_t l = 0; l < task.k; ++l) {
        for (int64_t j = 0; j < task.n; ++j) {
          const double factor = repeats * alpha * b[task.b + l * task.n + j];
          for (int i = 0; i < task.m; ++i)
            sums[task.c + j * task.m + i] += factor * a[task.a + l * task.m + i];
        }
      }
    }
    return sums;
  }

  std::mt19937_64 random;
  std::vector<Task> tasks;
  double alpha = -0.5;
  Values a, b, c;
};

struct Outcome {
  absl::Status verdict;
  Values c;
};

class EngineTest : public BackendTest<std::string> {
 protected:
  void SetUp() override {
    Open(GetParam());
    if (!IsSkipped()) engine_ = &worker_.engine<Engine>();
  }

  // Null if there is no memory for it.
  std::unique_ptr<DeviceArray> Upload(const Values& values, int64_t offset = 0) {
    std::unique_ptr<DeviceArray> array = worker_.arrays->NewArray();
    if (!worker_.arrays->Grow(*array, offset + std::ssize(values)).ok()) return nullptr;
    EXPECT_TRUE(
        worker_.arrays->Write(array->span().Slice(offset, std::ssize(values)), values).ok());
    return array;
  }

  Values Download(DeviceSpan array, int64_t offset = 0) {
    Values values(array.length - offset, NAN);
    EXPECT_TRUE(worker_.arrays->Read(array.Slice(offset, std::ssize(values)), values).ok());
    return values;
  }

  std::vector<Outcome> RunTogether(const std::vector<Problem>& problems, Repeats repeats = {}) {
    std::vector<std::unique_ptr<DeviceArray>> arrays;
    const auto keep = [&](const Values& values) {
      return arrays.emplace_back(Upload(values))->span();
    };
    std::vector<Batch> batches;
    batches.reserve(problems.size());
    for (const Problem& problem : problems) {
      batches.push_back(
          {problem.tasks, problem.alpha, keep(problem.a), keep(problem.b), keep(problem.c)});
    }
    const std::vector<absl::Status> verdicts = engine_->Run(batches, repeats).value();
    std::vector<Outcome> outcomes;
    outcomes.reserve(batches.size());
    for (size_t i = 0; i < batches.size(); ++i)
      outcomes.push_back({verdicts[i], Download(batches[i].c)});
    return outcomes;
  }

  void ExpectExact(const Problem& problem, Repeats repeats = {}) {
    const Outcome outcome = RunTogether({problem}, repeats)[0];
    ASSERT_EQ(outcome.verdict, absl::OkStatus());
    const Values expected = problem.Expected(repeats.count);
    ASSERT_NE(expected, problem.c) << "the case tests nothing";
    const auto [ours, theirs] = std::ranges::mismatch(outcome.c, expected);
    ASSERT_EQ(ours, outcome.c.end())
        << "element " << ours - outcome.c.begin() << " is " << *ours << ", not " << *theirs;
  }

  // Expects `bad` to be refused, and a valid batch in the same Run to be computed all the same.
  void ExpectRefused(const Problem& bad, const std::string& pattern) {
    const Problem good({{5, 5, {5, 13}}});
    const std::vector<Outcome> outcomes = RunTogether({bad, good});
    EXPECT_TRUE(absl::IsInvalidArgument(outcomes[0].verdict)) << outcomes[0].verdict;
    EXPECT_THAT(std::string(outcomes[0].verdict.message()), testing::ContainsRegex(pattern));
    EXPECT_EQ(outcomes[0].c, bad.c);
    EXPECT_EQ(outcomes[1].verdict, absl::OkStatus());
    EXPECT_EQ(outcomes[1].c, good.Expected());
  }

  Engine* engine_ = nullptr;
};

TEST_P(EngineTest, SizesOnBothSidesOfEveryTileEdge) {
  const std::vector<int> sizes = {1, 8, 9, 16, 17, 25, 32, 33, 48, 49, 64, 65, 96, 97, 129};
  std::vector<Block> blocks;
  for (const int m : sizes) {
    for (const int n : sizes) blocks.push_back({m, n, {1 + (m + n) % 7, 1 + m * n % 37}});
  }
  ExpectExact(Problem(blocks));
}

TEST_P(EngineTest, RandomMixes) {
  for (int seed = 0; seed < (IsSlow() ? 3 : 30); ++seed) {
    std::mt19937 random(seed);
    const auto size = [&](int most) {
      return static_cast<int>(std::pow(most + 1, std::uniform_real_distribution()(random)));
    };
    std::vector<Block> blocks(size(IsSlow() ? 40 : 400));
    for (Block& block : blocks) {
      block = {size(150), size(150), std::vector<int>(size(50))};
      std::ranges::generate(block.ks, [&] { return size(40); });
    }
    ExpectExact(Problem(blocks, seed));
  }
}

TEST_P(EngineTest, LargeAndSkinnyBlocks) {
  const int large = IsSlow() ? 150 : 1000, skinny = IsSlow() ? 3000 : 100000;
  ExpectExact(Problem({{large, large, {large}}}));
  ExpectExact(Problem({{1, 1, {skinny}}, {skinny, 1, {1}}, {2, skinny, {3}}, {5, 5, {skinny}}}));
}

TEST_P(EngineTest, LongSumsAreSplitAndCanBeRepeated) {
  const int tasks = IsSlow() ? 1100 : kMaxTasks;
  ExpectExact(Problem({{1, 1, std::vector(tasks, 1)}}), {2});
  ExpectExact(Problem({{5, 70, std::vector(tasks / 8, 3)}}), {2, true});
  ExpectExact(Problem({{70, 40, std::vector(tasks / 32, 13)},
                       {33, 33, {400}},
                       {65, 65, {500}},
                       {120, 128, {300, 1, 200}}}),
              {3});
}

TEST_P(EngineTest, AFullBatchOfTinyBlocks) {
  ExpectExact(Problem(std::vector<Block>(IsSlow() ? 700 : kMaxTasks, {1, 2, {1}})));
}

TEST_P(EngineTest, EmptyTasksAndBatchesDoNothing) {
  Problem problem({{4, 4, {4, 0}}, {0, 3, {2}}, {3, 0, {2}}});
  problem.tasks.push_back({.m = 2, .n = 2, .k = 0, .c = 3});
  ExpectExact(problem);
  const Problem empty({});
  const Outcome outcome = RunTogether({empty})[0];
  EXPECT_EQ(outcome.verdict, absl::OkStatus());
  EXPECT_EQ(outcome.c, empty.c);
}

TEST_P(EngineTest, ANanReachesOnlyItsOwnRow) {
  for (const int size : {5, 40}) {
    Problem problem({{size, size, {3}}});
    problem.tasks[0].a = 1;
    for (const int index : {0, size, 3 * size + 1}) problem.a[index] = NAN;
    const Values c = RunTogether({problem})[0].c;
    EXPECT_EQ(std::ranges::count_if(c, [](double value) { return std::isnan(value); }), size);
  }
}

TEST_P(EngineTest, TheSameBitsAloneAndInCompany) {
  std::vector<Problem> problems;
  for (int i = 0; i < Engine::kMaxBatches; ++i) {
    const std::vector<int> ks(IsSlow() ? 40 : 2000, 7);
    problems.emplace_back(std::vector<Block>{{5 + i, 5, ks}, {33, 33 + i, ks}, {3, 9, {1, 2}}}, i)
        .MakeInexact();
  }
  const std::vector<Outcome> together = RunTogether(problems);
  for (size_t i = 0; i < problems.size(); ++i) {
    EXPECT_EQ(RunTogether({problems[i]})[0].c, together[i].c);
    EXPECT_THAT(together[i].c,
                testing::Pointwise(testing::DoubleNear(1e-10), problems[i].Expected()));
  }
}

TEST_P(EngineTest, ProductsGiveAHeartbeat) {
  EXPECT_FALSE(worker_.heartbeat->Poll());
  ExpectExact(Problem(std::vector<Block>(200, {5, 5, {5}})));
  EXPECT_TRUE(worker_.heartbeat->Poll());
  EXPECT_FALSE(worker_.heartbeat->Poll());
}

TEST_P(EngineTest, OffsetsBeyond32Bits) {
  if (IsSlow() && GetParam() != "reference") GTEST_SKIP() << "it would touch 48 GiB of host memory";
  constexpr int64_t kFar = (int64_t{1} << 31) + 5;
  const Problem problem({{5, 13, {5, 13}}, {40, 40, {23, 300}}});
  const auto a = Upload(problem.a, kFar), b = Upload(problem.b, kFar), c = Upload(problem.c, kFar);
  if (!a || !b || !c) GTEST_SKIP() << "the device has no room for three arrays of 16 GiB";
  std::vector<Task> tasks = problem.tasks;
  for (Task& task : tasks)
    task = {task.m, task.n, task.k, 0, task.a + kFar, task.b + kFar, task.c + kFar};
  const Batch batch = {tasks, problem.alpha, a->span(), b->span(), c->span()};
  ASSERT_EQ(engine_->Run({&batch, 1}, {}).value()[0], absl::OkStatus());
  EXPECT_EQ(Download(c->span(), kFar), problem.Expected());
}

TEST_P(EngineTest, RefusesABadTaskByItsNumber) {
  const Problem sound({{4, 6, {5, 5, 5}}, {4, 6, {5, 5}}});
  const auto length = [](const Values& values) { return std::ssize(values); };
  const std::vector<std::pair<Task, std::string>> cases = {
      {{-1, 6, 5}, "m, n and k are -1, 6 and 5"},
      {{4, INT32_MIN, 5}, "each must be in 0..16777216"},
      {{INT32_MAX, INT32_MAX, INT32_MAX}, "each must be in"},
      {{kMaxSize, kMaxSize, kMaxSize}, "the limit is 1099511627776"},
      {{4, 6, 5, 0, -1, 0, 1}, "4 x 5 block at offset -1 lies outside a"},
      {{4, 6, 5, 0, length(sound.a) - 19, 0, 1}, "outside a, which has 60 doubles"},
      {{4, 6, 5, 0, 0, INT64_MAX, 1}, "outside b"},
      {{4, 6, 5, 0, 0, 0, INT64_MIN}, "outside c"},
      {{4, 6, 5, 0, 0, 0, length(sound.c) - 23}, "outside c"}};
  for (const auto& [task, complaint] : cases) {
    Problem problem = sound;
    problem.tasks[3] = task;
    ExpectRefused(problem, "^task 3: .*" + complaint);
  }
}

TEST_P(EngineTest, RefusesBlocksThatPartlyOverlap) {
  const Problem sound({{100, 90, {1, 2}}, {2, 3, {1}}});
  for (const Task& intruder : std::vector<Task>{{1, 1, 1, 0, 0, 0, 9000},
                                                {1, 1, 1, 0, 0, 0, 4500},
                                                {1, 2, 1, 0, 0, 0, 0},
                                                {90, 100, 1, 0, 0, 0, 1},
                                                {1, 1, 400, 0, 0, 0, 1},
                                                {3, 2, 1, 0, 0, 0, 9002}}) {
    Problem problem = sound;
    problem.tasks.push_back(intruder);
    ExpectRefused(problem, "task 3: .*partly overlaps|partly overlaps .*task 3 ");
  }
  Problem touching = sound;
  touching.tasks.push_back({1, 1, 1, 0, 0, 0, 9001});
  ExpectExact(touching);
}

// With one far block, all others fall into the first few buckets of the GPU's grouping.
TEST_P(EngineTest, CrowdedBucketsAreRankedAndChecked) {
  std::vector<Block> blocks = {{5, 5, {1}}, {5, 5, std::vector(500, 5)}, {2, 3, {2, 5000, 1}}};
  for (int i = 0; i < 300; ++i) blocks.push_back({1 + i % 2, 1, std::vector(1 + i % 4, 1 + i % 3)});
  Problem sound(blocks);
  ExpectExact(sound);
  sound.c.resize(1 << 20);
  ExpectExact(sound);

  for (const size_t length : {size_t{1} << 10, size_t{1} << 14, sound.c.size()}) {
    for (const Task& intruder : std::vector<Task>{{2, 1, 1, 0, 0, 0, 26},
                                                  {1, 1, 1, 0, 0, 0, 51},
                                                  {1, 5, 1, 0, 0, 0, 27},
                                                  {3, 1, 1, 0, 0, 0, 59}}) {
      Problem problem = sound;
      problem.c.resize(length);
      problem.tasks.push_back(intruder);
      ExpectRefused(problem, "partly overlaps");
    }
  }
}

TEST_P(EngineTest, RefusesASumPastTheLimit) {
  Problem problem({{1, 1, std::vector(1025, 1 << 20)}});
  ExpectRefused(problem, "^task 1024: .*the limit is 1073741824");
}

INSTANTIATE_TEST_SUITE_P(, EngineTest, testing::ValuesIn(kTestedBackends),
                         [](const auto& info) { return info.param; });
INSTANTIATE_TEST_SUITE_P(Reference, EngineTest, testing::Values("reference"));

}  // namespace
}  // namespace rankmux::multiply
