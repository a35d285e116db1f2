// One suite for the sparse engines of all back ends. The emulated ones run the GPU's source.

#include "kernels/sparse/engine.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/backend/shortage.h"
#include "kernels/sparse/host_operand.h"
#include "kernels/sparse/random_product.h"
#include "kernels/sparse/validation.h"
#include "tests/support/backend_fixture.h"

namespace rankmux::sparse {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Values = std::vector<double>;

// A product of 2 x 2 blocks of one element, whose results can be worked out by hand.
struct Small {
  Small() { product.rows.sizes = product.inner.sizes = product.columns.sizes = sizes; }

  void Set(Matrix& matrix, std::vector<Block> places, Values values) {
    matrix.parts = {
        {blocks.emplace_back(std::move(places)), numbers.emplace_back(std::move(values))}};
  }

  std::vector<int32_t> sizes = {1, 1};
  std::deque<std::vector<Block>> blocks;
  std::deque<Values> numbers;
  Product product;
};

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

  Engine& engine() { return worker_.engine<Engine>(); }

  Fetched Multiply(const Product& product) {
    EXPECT_EQ(CheckShape(product), absl::OkStatus());
    const absl::StatusOr<Fetched> c = MultiplyAndFetch(engine(), product);
    EXPECT_EQ(c.status(), absl::OkStatus());
    return c.value_or(Fetched());
  }

  void ExpectLikeReference(const Product& product) {
    const Fetched actual = Multiply(product);
    const Fetched expected = MultiplyAndFetch(reference_worker_.engine<Engine>(), product).value();
    ASSERT_EQ(actual.blocks, expected.blocks);
    ASSERT_EQ(actual.shares, expected.shares);
    double scale = 1;
    for (const double value : expected.values) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < expected.values.size(); ++i)
      ASSERT_NEAR(actual.values[i], expected.values[i], 1e-13 * scale) << "value " << i;
  }

  void ExpectMixesLikeReference(const RandomShape& shape, int count) {
    for (int seed = 0; seed < count && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      ExpectLikeReference(RandomProduct(shape, seed).MixOptions().Fill(1 + seed % 3).product);
    }
  }

  void ExpectRefused(const Product& product, const std::string& message) {
    absl::Status status = CheckShape(product);
    if (status.ok()) status = engine().Multiply(product).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
    EXPECT_THAT(status.message(), HasSubstr(message));
  }

  bool HasDevice() const { return GetParam() != "cpu" && GetParam() != "reference"; }

  std::unique_ptr<Backend> reference_;
  Worker reference_worker_;
};

TEST_P(EngineTest, PanelsForSomeSharesGiveThoseOfTheWholeProduct) {
  for (int seed = 0; seed < 80 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const bool is_full = seed % 4 == 0;  // A GPU then takes the matrices as dense ones.
    RandomProduct random({9, 9, 9, {0, 1, 3, 5}, is_full ? 1 : 0.5, is_full ? 0 : 4}, seed);
    Product product = random.MixOptions().Fill(2).product;
    const Fetched whole = MultiplyAndFetch(reference_worker_.engine<Engine>(), product).value();

    const Rules rules = Rules::Of(product);
    const CheckedBlocks stored = CheckBlocks(product).value();
    std::vector<int32_t> row_counts(9), unwanted(whole.shares.size());
    for (const OperandBlock& block : Expand(stored.a, rules.a, rules.inner))
      ++row_counts[block.at.line];
    for (size_t i = 0; i < unwanted.size(); ++i) unwanted[i] = (seed >> (i % 5)) & 1;
    product.owners.unwanted = unwanted;

    std::unique_ptr<Result> sum;
    std::vector<uint64_t> flops(unwanted.size());
    for (const auto& [begin, end] : {std::pair(0, 1 + seed % 3), {1 + seed % 3, 6}, {6, 9}}) {
      product.panel = {begin, end, end < 9, row_counts};
      ASSERT_TRUE(sum == nullptr || seed % 5 != 0 || engine().MoveToHost(sum).ok());
      sum =
          (sum == nullptr ? engine().Multiply(product) : engine().Continue(product, *sum)).value();
      product.beta = 1;
      for (size_t i = 0; i < flops.size(); ++i) flops[i] += sum->shares[i].flops;
    }

    const Fetched pieces = FetchAll(engine(), *sum).value();
    Share ours, theirs;  // Where the share starts in each.
    for (size_t i = 0; i < flops.size(); ++i) {
      const Share &given = pieces.shares[i], &wanted = whole.shares[i];
      ASSERT_EQ(flops[i], unwanted[i] != 0 ? 0 : wanted.flops);
      if (unwanted[i] == 0) {
        ASSERT_TRUE(
            std::ranges::equal(std::span(pieces.blocks).subspan(ours.blocks, given.blocks),
                               std::span(whole.blocks).subspan(theirs.blocks, wanted.blocks)));
        for (size_t at = 0; at < wanted.values; ++at)
          ASSERT_NEAR(pieces.values[ours.values + at], whole.values[theirs.values + at], 1e-12);
      }
      ours = {ours.blocks + given.blocks, ours.values + given.values};
      theirs = {theirs.blocks + wanted.blocks, theirs.values + wanted.values};
    }
  }
}

TEST_P(EngineTest, AProductByHand) {
  Small small;
  Product& product = small.product;
  small.Set(product.a, {{0, 1}, {0, 0}}, {2, 1});
  small.Set(product.b, {{0, 0}, {1, 0}}, {3, 5});
  small.Set(product.c, {{1, 1}, {0, 0}}, {7, 1});
  product.alpha = 2;
  product.beta = -1;
  const Fetched c = Multiply(product);
  EXPECT_THAT(c.blocks, ElementsAre(Block{0, 0}, Block{1, 1}));
  EXPECT_THAT(c.values, ElementsAre(25, -7));
  EXPECT_THAT(c.shares, ElementsAre(Share{2, 2, 4}));

  product.a.symmetry = Symmetry::kAntisymmetric;
  product.beta = 0;
  EXPECT_THAT(Multiply(product).values, ElementsAre(26, -12));
  product.library = Library::kDbm;  // It keeps the old blocks.
  EXPECT_THAT(Multiply(product).values, ElementsAre(26, -12, 0));
}

TEST_P(EngineTest, TheThresholdFallsWithTheBlocksInARow) {
  Small small;
  Product& product = small.product;
  small.Set(product.a, {{0, 0}, {0, 1}, {1, 1}}, {1, 0.06, 0.06});
  small.Set(product.b, {{0, 0}, {1, 0}}, {1, 1});
  small.Set(product.c, {{1, 0}}, {1});
  product.beta = 1;
  product.filter_eps = 0.1;
  EXPECT_THAT(Multiply(product).values, ElementsAre(1.06, 1));
}

TEST_P(EngineTest, OnlyDbmFiltersWhenSparsityIsRetained) {
  Small small;
  Product& product = small.product;
  small.Set(product.c, {{0, 0}, {1, 1}}, {1, 0.01});
  product.beta = 1;
  product.filter_eps = 0.1;
  product.retain_sparsity = true;
  EXPECT_THAT(Multiply(product).values, ElementsAre(1, 0.01));
  product.library = Library::kDbm;
  EXPECT_THAT(Multiply(product).values, ElementsAre(1));

  small.Set(product.c, {{0, 0}}, {0.1 - 1e-12});  // As a float, that is above eps.
  EXPECT_THAT(Multiply(product).values, ElementsAre());
  product.library = Library::kDbmBefore2024Point2;
  EXPECT_THAT(Multiply(product).values, ElementsAre(0.1 - 1e-12));
}

TEST_P(EngineTest, RandomProductsWithAllOptionsMixed) {
  const int count = IsSlow() ? 40 : 500;
  ExpectMixesLikeReference({7, 7, 7, {1, 2, 5, 9}, 0.5, 4}, count);
  ExpectMixesLikeReference({5, 9, 3, {0, 1, 4, 13}, 0.6, 4}, count / 2);
  ExpectMixesLikeReference({4, 4, 4, {0, 3}, 0.8, 2}, count / 2);
}

TEST_P(EngineTest, FullMatricesWhichAGpuMultipliesAsDenseOnes) {
  ExpectMixesLikeReference({20, 20, 20, {1, 2, 3}, 1}, IsSlow() ? 12 : 100);
  ExpectMixesLikeReference({4, 300, 30, {1, 2}, 0.9}, IsSlow() ? 3 : 30);
  if (!IsSlow()) ExpectMixesLikeReference({30, 30, 30, {9, 22}, 0.95}, 12);
}

TEST_P(EngineTest, LargeBlocksAndLongSums) {
  ExpectMixesLikeReference({2, 2, 2, {33, 100}, 0.8, 1}, IsSlow() ? 2 : 30);
  ExpectMixesLikeReference({2, 3000, 2, {2, 5}, 0.5, 3}, IsSlow() ? 3 : 30);
}

TEST_P(EngineTest, FarMoreProductsThanValues) {
  RandomProduct random({28, 28, 28, {1}, 0.9, 2}, 1);
  random.product.filter_eps = 0.02;
  ExpectLikeReference(random.Fill().product);
}

// Past kMostPackedBlocks of gpu/tuning.h, the blocks get an upload of their own.
TEST_P(EngineTest, MoreBlocksThanGoWithTheOtherLists) {
  ExpectLikeReference(RandomProduct({2, 9000, 2, {1}, 1, 3}, 1).Fill().product);
}

TEST_P(EngineTest, LongAndNearlyEmptyDimensions) {
  RandomProduct random({3, 4, 300'000, {1, 2}, 3e-4}, 2);
  Product& product = random.Fill().product;
  const std::vector<Block> places = {{0, 1}, {2, 1}, {2, 3}};
  size_t count = 0;
  for (const Block place : places)
    count += product.rows.sizes[place.row] * product.inner.sizes[place.column];
  const Values values(count, 0.5);
  product.a.parts = {{places, values}};
  product.beta = 2;
  ExpectLikeReference(product);
  EXPECT_GT(Multiply(product).shares[0].flops, 0);
}

TEST_P(EngineTest, EmptyMatricesAndDimensions) {
  ExpectMixesLikeReference({0, 0, 0, {1}}, 2);
  ExpectMixesLikeReference({3, 0, 2, {2}}, 6);
  ExpectMixesLikeReference({3, 3, 3, {2}, 1e-9}, 3);
}

TEST_P(EngineTest, TheBitsDependNeitherOnPartsNorOnShares) {
  const auto by_place = [&](int parts, int owner_rows) {
    RandomProduct random({9, 60, 8, {5}, 0.6, 3}, 7);
    std::vector<int32_t> owners(9);
    for (int i = 0; i < 9; ++i) owners[i] = i % owner_rows;
    random.product.owners = {.rows = owner_rows, .of_row = owners};
    random.product.filter_eps = 1e-2;
    random.product.beta = 0.3;
    const Fetched c = Multiply(random.Fill(parts).product);
    std::map<Block, Values> blocks;
    for (auto next = c.values.begin(); const Block place : c.blocks) {
      blocks[place] = {next, next + 25};
      next += 25;
    }
    return blocks;
  };
  const auto alone = by_place(1, 1);
  EXPECT_EQ(alone.size(), 72);
  EXPECT_EQ(by_place(4, 2), alone);
  EXPECT_EQ(by_place(16, 4), alone);
}

TEST_P(EngineTest, AMatrixCanBeBothOperands) {
  RandomProduct random({6, 6, 6, {4}}, 3);
  Product& product = random.Fill(2).product;
  product.b = product.a;
  ExpectLikeReference(product);
  product.b.transposed = true;
  ExpectLikeReference(product);
}

TEST_P(EngineTest, OldValuesThatAreNotNeededAreNotRead) {
  RandomProduct random({5, 5, 5, {3}}, 4);
  Product& product = random.Fill().product;
  product.retain_sparsity = true;
  const Fetched with_values = Multiply(product);
  product.c.parts[0].values = {};
  EXPECT_EQ(Multiply(product).values, with_values.values);
}

TEST_P(EngineTest, MatricesLargerThanTheDeviceFinishInSlabs) {
  if (!HasDevice()) GTEST_SKIP() << "it has no device memory";
  const uint64_t before = backend_->device_bytes();
  backend_->LimitDeviceBytes(before + (11 << 20));  // The kernel of the products takes 9.1 MiB.
  for (const RandomShape& shape :
       {RandomShape{60, 60, 60, {20, 31}, 0.04, 3}, {3, 4000, 2, {8, 13}, 0.15, 3}}) {
    for (int seed = 0; seed < (IsSlow() ? 3 : 40); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      ExpectLikeReference(RandomProduct(shape, seed).MixOptions().Fill(2).product);
    }
    RandomProduct plain(shape, 1);
    EXPECT_EQ(engine().Multiply(plain.Fill().product).value()->device_bytes(), 0);
  }
  backend_->LimitDeviceBytes(before + (1 << 20));
  EXPECT_TRUE(
      Shortage::Of(engine().Multiply(RandomProduct({2, 2, 2, {3}, 1}, 1).Fill().product).status()));
  EXPECT_EQ(backend_->device_bytes(), before);
}

TEST_P(EngineTest, AResultCanLeaveTheDevice) {
  RandomProduct random({5, 5, 5, {2, 3}}, 5);
  std::unique_ptr<Result> result = engine().Multiply(random.MixOptions().Fill().product).value();
  const Fetched before = FetchAll(engine(), *result).value();
  ASSERT_FALSE(before.values.empty());
  ASSERT_TRUE(engine().MoveToHost(result).ok());
  EXPECT_EQ(result->device_bytes(), 0);
  const Fetched after = FetchAll(engine(), *result).value();
  EXPECT_EQ(after.shares, before.shares);
  EXPECT_EQ(after.blocks, before.blocks);
  EXPECT_EQ(after.values, before.values);
}

TEST_P(EngineTest, RefusesBadBlocksByName) {
  for (const bool filters : {false, true}) {
    Small small;
    Product& product = small.product;
    product.beta = 1;
    if (filters) product.filter_eps = 1e-3;
    for (auto [name, matrix] : {std::pair{"a", &product.a}, {"b", &product.b}, {"c", &product.c}}) {
      const auto refused = [&](std::vector<Block> places, Values values,
                               const std::string& message) {
        small.Set(*matrix, std::move(places), std::move(values));
        ExpectRefused(product, name + message);
      };
      refused({{0, 0}, {2, 1}}, {1, 1}, ": block 1 is at (2, 1), outside its 2 x 2 blocks");
      refused({{0, INT32_MIN}}, {1}, ": block 0 is at (0, -2147483648), outside");
      refused({{1, 0}, {0, 0}, {1, 0}}, {1, 1, 1}, ": the block at (1, 0) comes twice");
      refused({{0, 0}, {1, 1}}, {1}, " has 1 values, and its blocks need 2");
      refused({}, {1}, " has 1 values, and its blocks need 0");
      matrix->symmetry = Symmetry::kSymmetric;
      refused({{1, 0}}, {1}, ": block 0 is at (1, 0), below the diagonal");

      small.Set(*matrix, {{0, 1}}, {1});
      matrix->parts.push_back(matrix->parts[0]);
      ExpectRefused(product, name + std::string(": the block at (0, 1) comes twice"));
      matrix->parts.pop_back();
    }
    ExpectLikeReference(product);
  }
}

TEST_P(EngineTest, RefusesBadShapesByName) {
  const auto refused = [&](auto change, const std::string& message) {
    Small small;
    change(small.product);
    ExpectRefused(small.product, message);
  };
  const std::vector<int32_t> negative = {1, -1}, large = {32769}, many(1 << 15 | 1, 1 << 15),
                             two = {0, 2};
  refused([&](Product& p) { p.rows.sizes = negative; }, "rows: size 1 is -1, outside 0..32768");
  refused([&](Product& p) { p.inner.sizes = large; }, "inner: size 0 is 32769");
  refused([&](Product& p) { p.columns.sizes = many; }, "columns: the sizes add up to 1073774592");
  refused([&](Product& p) { p.rows.end = 3; }, "rows: the limits 0 to 3 are no range");
  refused([&](Product& p) { p.inner.begin = 2; }, "inner: the limits 2 to 2 are no range");
  refused([&](Product& p) { p.filter_eps = NAN; }, "filter_eps is nan");
  refused([&](Product& p) { p.owners = {.rows = 2, .of_row = two}; }, "row_owners: element 1 is 2");
  refused([&](Product& p) { p.owners = {1 << 16, 1 << 16}; }, "a grid of 65536 x 65536");
  refused([&](Product& p) { p.rows.sizes = two, p.c.symmetry = Symmetry::kSymmetric; },
          "c has a symmetry");
}

TEST_P(EngineTest, AResultThatNoMemoryCanHoldIsRefused) {
  if (GetParam() == "reference") GTEST_SKIP() << "it would fill the memory block by block";
  const std::vector<int32_t> large(64, kMaxBlockSize), none = {0};
  std::vector<Block> places(large.size());
  for (int i = 0; i < std::ssize(places); ++i) places[i] = {i, 0};
  const Product product = {.rows = {large},
                           .inner = {none},
                           .columns = {large},
                           .a = {{{places}}},
                           .b = {.parts = {{places}}, .transposed = true}};
  backend_->LimitDeviceBytes(1 << 30);
  EXPECT_EQ(engine().Multiply(product).status().code(), absl::StatusCode::kResourceExhausted);
}

INSTANTIATE_TEST_SUITE_P(, EngineTest,
                         testing::ValuesIn(WithReference(WithoutOpenCl(kTestedBackends))),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace rankmux::sparse
