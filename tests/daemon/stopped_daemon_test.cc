// A daemon that is stopped while its ranks run. Each case takes the ten seconds that they wait.

#include <algorithm>
#include <csignal>
#include <future>

#include "rankmux/client.h"
#include "rankmux/grpc.h"
#include "tests/support/client_errors.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

bool IsStopped(int pid) {
  return Occurrences(ReadFile("/proc/" + std::to_string(pid) + "/status"), "State:\tT") > 0;
}

TEST(StoppedDaemon, IsGivenUpAndCannotWriteToTheRankAfterwards) {
  RunningDaemon daemon({"--backend", "cpu"});
  const Client client = Client::Connect(daemon.directory()),
               by_grpc = ConnectGrpc(daemon.directory());
  const Array zeros = client.CreateArray(100'000);
  const Buffer result = client.Allocate(100'000), other = client.Allocate(1'000'000);
  std::ranges::fill(result, 7);
  std::ranges::fill(other, 8);
  daemon.process().Signal(SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return IsStopped(daemon.process().pid()); }));

  const auto given_up = Fails(RANKMUX_UNAVAILABLE, "stopped for 10 s");
  const auto second =
      std::async(std::launch::async, [&] { EXPECT_THAT([&] { by_grpc.Ping(); }, given_up); });
  const auto newcomer = std::async(std::launch::async, [&] {
    EXPECT_THAT([&] { Client::Connect(daemon.directory()); }, given_up);
  });
  EXPECT_THAT([&] { zeros.Read(result); }, given_up);
  second.wait();
  newcomer.wait();

  daemon.process().Signal(SIGCONT);
  ASSERT_TRUE(Eventually([&] { return daemon.Status()["usage"]["read_array"]["calls"] == 1; }));
  EXPECT_EQ(std::ranges::count(result, 7), result.size());
  EXPECT_EQ(std::ranges::count(other, 8), other.size());
  EXPECT_THAT([&] { zeros.Read(result); }, given_up);
}

TEST(StoppedDaemon, IsToldFromOneThatIsBusyAndFromASuspendedJob) {
  const Node node(Node::Gpus::kMock);
  const std::string fault = WriteFile("fault", "hang");
  const Words environment = {"CUDA_VISIBLE_DEVICES=0", "CUDA_MOCK_FAULT=" + fault};
  const auto busy = node.Start({"run", "--", "tests/mocks/c_rank"}, environment);

  RunningDaemon daemon({"--backend", "cpu"});
  daemon.process().Signal(SIGSTOP);
  Process suspended({"tests/mocks/c_rank"}, daemon.environment());
  usleep(300'000);
  suspended.Signal(SIGSTOP);
  sleep(12);
  suspended.Signal(SIGCONT);
  sleep(1);
  daemon.process().Signal(SIGCONT);
  EXPECT_THAT(suspended.Wait(), Succeeds());

  EXPECT_TRUE(busy->IsRunning());
  std::filesystem::remove(fault);
  EXPECT_THAT(busy->Wait(), Exits(0, "served 3 calls"));
}

TEST(StoppedDaemon, CostsCp2kNoResult) {
  const Node node;
  const Gate gate;
  const auto job =
      node.Start({"run", "--cp2k", "--backend", "cpu", "--", "tests/mocks/mock_cp2k", gate.path()},
                 {"MOCK_RIGHT=1"});
  ASSERT_TRUE(Eventually([&] { return !job->Output().empty(); }));
  const int daemon = node.Status()["pid"];
  kill(daemon, SIGSTOP);
  ASSERT_TRUE(Eventually([&] { return IsStopped(daemon); }));
  gate.Open();
  const Outcome outcome = job->Wait();
  EXPECT_THAT(outcome, Exits(0, "the daemon has been stopped for 10 s; CP2K does the work itself"));
  EXPECT_EQ(outcome.out, "15.7496\n15.7496\n");
  EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
}

}  // namespace
}  // namespace rankmux::testing
