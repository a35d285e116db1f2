// Sparse products through the client library and a real daemon.

#include <algorithm>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "tests/support/faulty_daemon.h"

namespace rankmux::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

// Squares a block-diagonal matrix whose blocks are full of one value.
struct Diagonal {
  Diagonal(int count, int size, double value)
      : sizes(count, size), values(size_t{1} * count * size * size, value) {
    for (int i = 0; i < count; ++i) blocks.push_back({i, i});
  }

  rankmux_sparse_desc desc() const {
    const rankmux_sparse_axis axis = {sizes.size(), sizes.data()};
    const rankmux_sparse_matrix matrix = {blocks.size(), blocks.data(), values.size(),
                                          values.data()};
    return {.rows = axis, .inner = axis, .columns = axis, .a = matrix, .b = matrix, .alpha = 1};
  }

  void ExpectSquared(const Client& client) const {
    const SparseResult result = client.SparseMultiply(desc());
    EXPECT_EQ(result.blocks.size(), blocks.size());
    EXPECT_EQ(std::ranges::count(result.values, sizes[0] * values[0] * values[0]), values.size());
  }

  std::vector<int32_t> sizes;
  std::vector<rankmux_block> blocks;
  std::vector<double> values;
};

class SparseTest : public ::testing::TestWithParam<std::string> {
 protected:
  Client Connect() const {
    return (GetParam() == "grpc" ? ConnectGrpc : Client::Connect)(daemon_.directory());
  }

  RunningDaemon daemon_;
  const Client client_ = Connect();
};

INSTANTIATE_TEST_SUITE_P(, SparseTest, ::testing::Values("shm", "grpc"),
                         [](const auto& info) { return info.param; });

// A is {{1, 2, 3}, {2, 4, 0}, {3, 0, 0}}, B is the column (1, 10, 100), and C has only its last
// block.
TEST_P(SparseTest, AProductByHand) {
  const std::vector<int32_t> sizes = {2, 1}, one = {1};
  const std::vector<rankmux_block> of_a = {{0, 1}, {0, 0}}, of_b = {{0, 0}, {0, 1}},
                                   of_c = {{1, 0}};
  const std::vector<double> a = {3, 0, 1, 2, 2, 4}, b = {1, 10, 100}, c = {1000};
  const SparseResult result =
      client_.SparseMultiply({.rows = {2, sizes.data()},
                              .inner = {2, sizes.data()},
                              .columns = {1, one.data()},
                              .a = {2, of_a.data(), 6, a.data(), RANKMUX_SYMMETRIC},
                              .b = {2, of_b.data(), 3, b.data(), RANKMUX_GENERAL, 1},
                              .c = {1, of_c.data(), 1, c.data()},
                              .alpha = 2,
                              .beta = -1});
  EXPECT_THAT(std::span(result.blocks), ElementsAre(FieldsAre(0, 0), FieldsAre(1, 0)));
  EXPECT_THAT(std::span(result.values), ElementsAre(642, 84, -994));
  EXPECT_EQ(result.flops, 16);
}

TEST_P(SparseTest, AFilterCanLeaveNothing) {
  const Diagonal small(3, 2, 1e-4);
  rankmux_sparse_desc desc = small.desc();
  desc.filter_eps = 1e-6;
  const SparseResult result = client_.SparseMultiply(desc);
  EXPECT_EQ(result.blocks.size() + result.values.size() + result.flops, 0);
}

TEST_P(SparseTest, ARepeatedProductNeedsNoNewSharedMemory) {
  const std::vector<int32_t> sizes(800, 2), one = {1};
  std::vector<rankmux_block> column(sizes.size());
  for (int i = 0; i < std::ssize(column); ++i) column[i].row = i;
  const std::vector<double> values(2 * sizes.size(), 1);
  const rankmux_sparse_axis side = {sizes.size(), sizes.data()};
  const auto segments_after_a_call = [&] {
    const SparseResult result = client_.SparseMultiply(
        {.rows = side,
         .inner = {1, one.data()},
         .columns = side,
         .a = {column.size(), column.data(), values.size(), values.data()},
         .b = {column.size(), column.data(), values.size(), values.data(), RANKMUX_GENERAL, 1},
         .alpha = 1});
    EXPECT_EQ(result.values.size(), values.size() * values.size());
    std::string segments;
    for (const std::string_view line : absl::StrSplit(ReadFile("/proc/self/maps"), '\n')) {
      if (absl::StrContains(line, "memfd:rankmux")) segments += line;
    }
    return segments;
  };
  const std::string first = segments_after_a_call();
  EXPECT_EQ(segments_after_a_call(), first);
}

TEST_P(SparseTest, ManyRanksAtOnceAndNoHandleIsLeft) {
  {
    std::vector<std::jthread> ranks;
    ranks.reserve(6);
    for (int rank = 1; rank <= 6; ++rank) {
      ranks.emplace_back([rank, client = Connect()] {
        for (int round = 1; round <= 20; ++round)
          Diagonal(10 * round, rank, round).ExpectSquared(client);
      });
    }
  }
  Diagonal(2, 2, 1).ExpectSquared(client_);
  EXPECT_TRUE(Eventually([&] { return daemon_.Status()["clients"] == 1; }));
  EXPECT_EQ(daemon_.Status()["ranks"][0]["device_bytes"], 0);
}

TEST_P(SparseTest, BadCallsNameTheirCause) {
  const auto expect_refused = [&](const Diagonal& product, const char* cause) {
    EXPECT_THAT([&] { client_.SparseMultiply(product.desc()); },
                Fails(RANKMUX_INVALID_ARGUMENT, cause));
  };
  Diagonal product(2, 2, 1);
  product.blocks[1] = {0, 0};
  expect_refused(product, "a: the block at (0, 0) comes twice");
  product.blocks[1] = {1, -1};
  expect_refused(product, "a: block 1 is at (1, -1), outside its 2 x 2 blocks");
  product.blocks[1] = {1, 1};
  product.sizes[1] = 3;
  expect_refused(product, "a has 8 values, and its blocks need 13");
  product.sizes[1] = INT32_MAX;
  expect_refused(product, "rows: size 1 is 2147483647, outside 0..32768");
  product.sizes[1] = 2;
  product.ExpectSquared(client_);
}

TEST(Sparse, AProductIsSentAgainAfterARestart) {
  const FaultyDaemon faulty(Node::Gpus::kMock, {});
  const Diagonal product(4, 3, 2);
  product.ExpectSquared(faulty.client);
  faulty.Command("fail once");
  product.ExpectSquared(faulty.client);
  EXPECT_EQ(faulty.Status()["restarts"], 1);
}

// Without a GPU its kernels are emulated.
TEST(Sparse, IdleArraysAreEvictedAndThenTheProductIsCutUp) {
  const Node node(HasGpu() ? Node::Gpus::kReal : Node::Gpus::kEmulated);
  const std::string sockets = NewFolder() / "sockets";
  const Process daemon({node.rankmux() + "d", "--device-memory", "64MiB"},
                       {"RANKMUX_DIR=" + sockets});
  node.Status({"RANKMUX_DIR=" + sockets});
  const Client client = Client::Connect(sockets);
  const Array idle = client.CreateArray(6 << 20);
  idle.Write(std::vector{7.0});
  Diagonal(HasGpu() ? 40000 : 2500, 16, 3).ExpectSquared(client);
  EXPECT_GT(node.Status({"RANKMUX_DIR=" + sockets})["evictions"], 0);
  std::vector<double> kept(1);
  idle.Read(kept);
  EXPECT_THAT(kept, Each(7));
}

}  // namespace
}  // namespace rankmux::testing
