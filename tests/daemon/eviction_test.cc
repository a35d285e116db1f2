// A daemon with too little device memory. Without a GPU its kernels are emulated.

#include <barrier>
#include <thread>
#include <vector>

#include "tests/support/client_errors.h"
#include "tests/support/loaded_case.h"
#include "tools/workloads/grid.h"

namespace rankmux::testing {
namespace {

constexpr int64_t kMebibyte = 1 << 17;  // In doubles.
constexpr int64_t kBudget = 64 * kMebibyte;

class EvictionTest : public ::testing::Test {
 protected:
  Client Connect() const {
    Status();
    return Client::Connect(sockets_);
  }
  nlohmann::json Status() const { return node_.Status(environment_); }

  int64_t BytesOfTheWorkers() const {
    const nlohmann::json status = Status();
    int64_t bytes = status["device_bytes"];
    for (const nlohmann::json& rank : status["ranks"]) bytes -= rank["device_bytes"].get<int64_t>();
    return bytes;
  }

  void EvictAll() const {
    const int before = Status()["evictions"];
    Connect().CreateArray(kBudget - BytesOfTheWorkers() / 8);
    EXPECT_GT(Status()["evictions"], before);
    EXPECT_EQ(Status()["ranks"][0]["device_bytes"], 0);
  }

  static double At(const Array& array, int64_t offset) {
    double value = -1;
    array.Read({&value, 1}, offset);
    return value;
  }

  const Node node_{HasGpu() ? Node::Gpus::kReal : Node::Gpus::kEmulated};
  const std::string sockets_ = NewFolder() / "sockets";
  const Words environment_ = {"RANKMUX_DIR=" + sockets_};
  const Process daemon_{{node_.rankmux() + "d", "--device-memory", "64MiB"}, environment_};
  const Client client_ = Connect();
};

TEST_F(EvictionTest, RanksThatWaitForEachOtherAllFinish) {
  constexpr int kRanks = 6, kRounds = 3;
  constexpr int64_t kLength = 12 * kMebibyte, kLast = kLength - 1;
  std::barrier all(kRanks);
  const auto work = [&](double rank) {
    const Client client = Connect();
    const TaskList list = tools::CreateTaskList(client, tools::TinyCapture(1));
    const Array a = client.CreateArray(kLength), b = client.CreateArray(kLength),
                c = client.CreateArray(kLength);
    a.Write(Doubles{rank}, kLast);
    b.Write(Doubles{10});
    const std::vector<rankmux_multiply_task> tasks = {{1, 1, 1, 0, kLast, 0, kLast}};
    Doubles grid(512);
    for (int round = 0; round < kRounds; ++round) {
      all.arrive_and_wait();
      c.Multiply(1, a, b, tasks);
      list.Collocate({.pab = Doubles{rank}, .grids = {grid}});
      EXPECT_NEAR(grid[4 * (64 + 8 + 1)], rank, 1e-13);
      EXPECT_LE(Status()["device_bytes"], 8 * kBudget);
    }
    EXPECT_EQ(At(c, kLast), kRounds * 10 * rank);
    EXPECT_EQ(At(c, 0), 0);
  };
  std::vector<std::jthread> ranks;
  for (int rank = 1; rank <= kRanks; ++rank) ranks.emplace_back(work, rank);
  ranks.clear();
  EXPECT_GT(Status()["evictions"], kRanks * kRounds);
}

TEST_F(EvictionTest, TheLeastRecentlyUsedGoesAndNoMore) {
  const Client other = Connect();
  const Array old = client_.CreateArray(25 * kMebibyte), idle = other.CreateArray(25 * kMebibyte);
  At(old, 0);
  const Array fresh = client_.CreateArray(25 * kMebibyte);
  const nlohmann::json status = Status();
  EXPECT_EQ(status["evictions"], 1);
  EXPECT_EQ(status["ranks"][1]["device_bytes"], 0);
  EXPECT_EQ(status["ranks"][1]["host_bytes"], 25 << 20);
}

TEST_F(EvictionTest, AListComesBackWithTheSameBits) {
  const TaskList list = tools::CreateTaskList(client_, tools::TinyCapture(50));
  Doubles before(512), after(512, -1);
  list.Collocate({.pab = Doubles{0.1}, .grids = {before}});
  EvictAll();
  list.Collocate({.pab = Doubles{0.1}, .grids = {after}});
  EXPECT_EQ(after, before);
}

TEST_F(EvictionTest, TensorsComeBackWithTheSameBits) {
  const TriplesCase water;
  for (const uint64_t device_bytes : {0, 400'000}) {
    const Tensors tensors = Sealed(client_, water, device_bytes);
    const rankmux_triples_result before = tensors.Triples({.max_tuples = 30});
    EXPECT_EQ(before.streamed != 0, device_bytes != 0);
    EXPECT_NEAR(before.energy, water.SumOfTuples(0, 30), 1e-14);
    EvictAll();
    EXPECT_EQ(tensors.Triples({.max_tuples = 30}).energy, before.energy);
  }
}

TEST_F(EvictionTest, TriplesFinishThoughTheyAreEvictedOnTheWay) {
  const TriplesCase water;
  const Tensors tensors = Sealed(client_, water);
  const double undisturbed = tensors.Triples({.max_tuples = 300}).energy;
  rankmux_triples_result result = {};
  Request request = tensors.TriplesAsync({.max_tuples = 300}, result);
  while (!request.Ready()) client_.CreateArray(kBudget - kMebibyte);
  request.Wait();
  EXPECT_EQ(result.energy, undisturbed);
}

TEST_F(EvictionTest, AnArrayCanGrowPastHalfOfTheDevice) {
  const Array array = client_.CreateArray(40 * kMebibyte);
  array.Write(Doubles{7}, 5);
  array.Grow(60 * kMebibyte);
  EXPECT_THAT([&] { array.Grow(70 * kMebibyte); }, Fails(RANKMUX_RESOURCE_EXHAUSTED, "67108864"));
  EXPECT_EQ(At(array, 5), 7);
  EXPECT_EQ(At(array, 60 * kMebibyte - 1), 0);
}

TEST_F(EvictionTest, WhatCanNeverFitIsRefusedAndEvictsNobody) {
  const Array a = client_.CreateArray(40 * kMebibyte), c = client_.CreateArray(40 * kMebibyte);
  const Client other = Connect();
  const Array bystander = other.CreateArray(10 * kMebibyte);
  const auto refused = Fails(RANKMUX_RESOURCE_EXHAUSTED, "are needed, and 67108864 are available");
  EXPECT_THAT([&] { client_.CreateArray(kBudget + 1); }, refused);
  const std::string needed = "at least " + std::to_string((80 << 20) + BytesOfTheWorkers());
  EXPECT_THAT([&] { c.Multiply(1, a, a, std::vector<rankmux_multiply_task>{{1, 1, 1}}); },
              ::testing::AllOf(refused, Fails(RANKMUX_RESOURCE_EXHAUSTED, needed)));
  EXPECT_EQ(Status()["ranks"][1]["device_bytes"], 10 << 20);
  EXPECT_EQ(At(c, 0), 0);
}

}  // namespace
}  // namespace rankmux::testing
