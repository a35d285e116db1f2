// A daemon starts anew after its device has failed, and its clients carry on.

#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <thread>
#include <vector>

#include "tests/support/endless_tensors.h"
#include "tests/support/faulty_daemon.h"

namespace rankmux::testing {
namespace {

using tools::Doubles;

struct Setting {
  Node::Gpus gpus;
  bool by_grpc;
};

class RestartTest : public ::testing::TestWithParam<Setting>, protected FaultyDaemon {
 protected:
  RestartTest() : FaultyDaemon(GetParam().gpus, {}, GetParam().by_grpc) {}

  // Keeps the rank at work until the daemon has been through it.
  void Survive(const std::string& fault) {
    const int restarts = Status()["restarts"];
    Command(fault + " once");
    ASSERT_TRUE(Eventually([&] {
      EXPECT_EQ(Collocate(), expected);
      return Status()["restarts"] == restarts + 1;
    }));
  }

  static double First(const Array& array) {
    double value = -1;
    array.Read({&value, 1});
    return value;
  }
};

std::vector<Setting> Settings() {
  std::vector<Setting> settings = {{Node::Gpus::kMock, false}, {Node::Gpus::kMock, true}};
  if (HasGpu()) settings.push_back({Node::Gpus::kSabotaged, false});
  return settings;
}

INSTANTIATE_TEST_SUITE_P(, RestartTest, ::testing::ValuesIn(Settings()), [](const auto& info) {
  return info.param.gpus != Node::Gpus::kMock ? "gpu" : info.param.by_grpc ? "grpc" : "shm";
});

TEST_P(RestartTest, CallsAreRepeatedAfterAFailureAndAHang) {
  Survive("fail");
  Survive("hang");
  EXPECT_EQ(Status()["pid"], daemon.pid());
  daemon.Signal(SIGTERM);
  const Outcome outcome = daemon.Wait();
  EXPECT_THAT(outcome, Exits(0, "the device has hung for 3 s"));
  EXPECT_THAT(outcome.err, HasSubstr(GetParam().gpus == Node::Gpus::kMock
                                         ? "the mock GPU has failed"
                                         : "an illegal memory access was encountered"));
  EXPECT_FALSE(std::filesystem::exists(sockets + "/GPU-0"));
}

// A rank that finds no such file gives the daemon up.
TEST_P(RestartTest, TheFileOfLocksStaysInPlace) {
  const std::string locks = sockets + "/" + Status()["device_id"].get<std::string>() + "/locks";
  const std::ifstream keeps_the_inode(locks);
  struct stat before = {}, after = {};
  ASSERT_EQ(stat(locks.c_str(), &before), 0);
  Survive("fail");
  ASSERT_EQ(stat(locks.c_str(), &after), 0);
  EXPECT_EQ(after.st_ino, before.st_ino);
}

TEST_P(RestartTest, AListOutlivesTheMemoryThatItWasMadeFrom) {
  const tools::GridCapture capture = tools::TinyCapture(1);
  const auto tasks = client.Allocate<rankmux_task>(1);
  tasks[0] = capture.tasks[0];
  const TaskList other = tools::CreateTaskList(client, capture, tasks.data());
  tasks[0].radius = -1;
  Survive("fail");
  std::ranges::fill(grid, -1);
  other.Collocate(args);
  EXPECT_EQ(grid, expected);
}

TEST_P(RestartTest, PacksSurviveAndAccumulationsAreReportedLost) {
  const Doubles three = {3};
  const Array pack = client.CreatePack(three), changed_pack = client.CreatePack(three),
              zeros = client.CreateArray(1), sum = client.CreateArray(1);
  changed_pack.Write(Doubles{4});
  sum.Multiply(1, pack, pack, kOneProduct);
  const Tensors tensors = client.CreateTensors({.no = 1, .nv = 1});
  Survive("fail");

  const auto lost = [](const char* field) { return Fails(RANKMUX_DATA_LOST, field); };
  EXPECT_THAT([&] { First(sum); }, lost("array: its data was lost"));
  EXPECT_THAT([&] { sum.Multiply(1, pack, pack, kOneProduct); }, lost("c: "));
  EXPECT_THAT([&] { zeros.Multiply(1, pack, changed_pack, kOneProduct); }, lost("b: "));
  EXPECT_THAT([&] { tensors.Seal(); }, lost("tensors: "));
  zeros.Multiply(1, pack, pack, kOneProduct);
  EXPECT_EQ(First(zeros), 9);
  EXPECT_EQ(rankmux_array_free(client.get(), sum.handle()), RANKMUX_OK);
  EXPECT_THAT([&] { First(sum); }, Fails(RANKMUX_STALE_HANDLE, "stale"));
}

TEST_P(RestartTest, AHandleOfTheEarlierDaemonIsRefusedToOthers) {
  const Array array = client.CreateArray(1);
  Survive("fail");
  EXPECT_EQ(rankmux_array_grow(Connect().get(), array.handle(), 2), RANKMUX_STALE_HANDLE);
}

TEST_P(RestartTest, TriplesInFlightEndWithAnError) {
  const Tensors tensors = EndlessTensors(client);
  std::array<rankmux_triples_result, 60> results = {};
  std::vector<Request> requests;
  requests.reserve(results.size());
  for (auto& result : results) requests.push_back(tensors.TriplesAsync({}, result));
  Survive("fail");
  EXPECT_THAT([&] { requests.back().Wait(); }, Fails(RANKMUX_DATA_LOST, "tensors"));
  EXPECT_EQ(results.back().tuples, 0);
}

TEST_P(RestartTest, ThreadsThatMakeUseAndFreeListsNoticeNothing) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const TaskList own = tools::CreateTaskList(client, tools::TinyCapture(1));
        Doubles result(512, -1);
        own.Collocate({.pab = pab, .grids = {result}});
        ASSERT_EQ(result, expected);
      }
    });
  }
  for (int i = 0; i < 3; ++i) Survive("fail");
}

TEST_P(RestartTest, RestartsAreBoundedAndALaterDaemonIsFound) {
  for (int i = 0; i < 3; ++i) Survive("fail");
  Command("fail once");
  EXPECT_THAT([&] { Eventually([&] { return Collocate() != expected; }); },
              Fails(RANKMUX_INTERNAL, "GPU"));
  EXPECT_THAT(daemon.Wait(), Exits(1, "0 of 3 restarts are left"));
  EXPECT_NE(rankmux_ping(client.get()), RANKMUX_OK);

  const Process successor({node.rankmux() + "d"}, environment);
  Status();
  EXPECT_EQ(Collocate(), expected);
  EXPECT_EQ(rankmux_daemon_pid(client.get()), successor.pid());
}

}  // namespace
}  // namespace rankmux::testing
