#include "rankmux/client.h"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <thread>
#include <vector>

#include "rankmux/grpc.h"
#include "tests/support/client_errors.h"
#include "tests/support/installation.h"
#include "tools/workloads/grid.h"

namespace rankmux::testing {
namespace {

using tools::Doubles;

// The first collocate of a capture, in ordinary memory.
struct Density {
  explicit Density(const tools::GridCapture& capture) : capture(capture) {
    args.pab = capture.arrays.at("collocate.0.pab");
    for (const rankmux_level& level : capture.levels) {
      args.grids.emplace_back(grids.emplace_back(tools::PointsOf(level), NAN));
    }
  }

  void ExpectRight() const {
    for (size_t level = 0; level < grids.size(); ++level) {
      const Doubles& expected = capture.arrays.at(capture.collocates[0].grids[level]);
      EXPECT_LE(tools::ScaledError(args.grids[level], expected), 1e-12);
    }
  }

  const tools::GridCapture& capture;
  std::vector<Doubles> grids;
  CollocateArgs args;
};

class ClientTest : public ::testing::TestWithParam<std::string> {
 protected:
  Client Connect() const {
    return (GetParam() == "grpc" ? ConnectGrpc : Client::Connect)(daemon_.directory());
  }

  RunningDaemon daemon_;
  const tools::GridCapture capture_ = tools::ReadGridCapture(SmallCapture("uks_md"));
  const Client client_ = Connect();
  TaskList list_ = tools::CreateTaskList(client_, capture_);
  Density density_{capture_};
};

INSTANTIATE_TEST_SUITE_P(, ClientTest, ::testing::Values("shm", "grpc"),
                         [](const auto& info) { return info.param; });

TEST_P(ClientTest, TakesOrdinaryAndSharedMemoryInOneCall) {
  const Buffer finest = client_.Allocate(density_.grids[0].size() + 3);
  std::ranges::fill(finest, NAN);
  density_.args.grids[0] = finest;
  list_.Collocate(density_.args);
  density_.ExpectRight();
  EXPECT_EQ(finest[finest.size() - 1], 0) << "an output is overwritten over its whole length";
}

TEST_P(ClientTest, ManyThreadsShareOneClient) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 5; ++round) {
        const Density density(capture_);
        tools::CreateTaskList(client_, capture_).Collocate(density.args);
        density.ExpectRight();
      }
    });
  }
}

TEST_P(ClientTest, MoreRequestsThanFitInFlightAllComplete) {
  std::vector<Density> densities;
  std::vector<Request> requests;
  densities.reserve(100);
  requests.reserve(100);
  for (int i = 0; i < 100; ++i) {
    requests.push_back(list_.CollocateAsync(densities.emplace_back(capture_).args));
  }
  EXPECT_TRUE(Eventually([&] { return requests.back().Ready(); }));
  for (int i = 99; i >= 0; --i) {
    requests[i].Wait();
    densities[i].ExpectRight();
  }
}

TEST_P(ClientTest, AListCanBeFreedWithWorkInFlight) {
  Request request = tools::CreateTaskList(client_, capture_).CollocateAsync(density_.args);
  request.Wait();
  density_.ExpectRight();
}

TEST_P(ClientTest, AShortBufferIsRefusedAndNothingIsWritten) {
  CollocateArgs args = density_.args;
  args.grids[1] = args.grids[1].subspan(1);
  EXPECT_THAT([&] { list_.Collocate(args); }, Fails(RANKMUX_INVALID_ARGUMENT, "grids[1] holds"));
  EXPECT_TRUE(std::isnan(density_.grids[0][0]));
  list_.Collocate(density_.args);
  density_.ExpectRight();
}

TEST_P(ClientTest, StaleHandlesAreRefused) {
  const rankmux_task_list freed = tools::CreateTaskList(client_, capture_).handle();
  const TaskList foreign = tools::CreateTaskList(Connect(), capture_);
  for (const rankmux_task_list handle : {freed, foreign.handle()}) {
    const rankmux_collocate_desc desc = {.size = sizeof desc, .list = handle, .func = 100};
    EXPECT_THAT([&] { Check(rankmux_collocate(client_.get(), &desc)); },
                Fails(RANKMUX_STALE_HANDLE, "task_list"));
  }
}

TEST_P(ClientTest, MisuseIsAStatus) {
  const rankmux_collocate_desc desc = {};
  double ordinary = 0;
  EXPECT_EQ(rankmux_collocate(client_.get(), &desc), RANKMUX_INVALID_ARGUMENT);
  EXPECT_THAT(rankmux_last_error(), HasSubstr("desc.size"));
  EXPECT_EQ(rankmux_collocate(client_.get(), nullptr), RANKMUX_INVALID_ARGUMENT);
  EXPECT_EQ(rankmux_free(client_.get(), &ordinary), RANKMUX_INVALID_ARGUMENT);
  EXPECT_THAT([&] { client_.Allocate(size_t{1} << 50); },
              Fails(RANKMUX_RESOURCE_EXHAUSTED, "cannot allocate"));
}

TEST_P(ClientTest, ABufferThatKeepsGrowingLeavesNoTrail) {
  for (size_t megabytes = 64; megabytes < 96; megabytes += 4) client_.Allocate(megabytes << 17);
  EXPECT_LE(Occurrences(ReadFile("/proc/self/maps"), "memfd:rankmux"), 2);
}

TEST_P(ClientTest, ADeadDaemonFailsCallsInsteadOfHangingThem) {
  daemon_.process().Signal(SIGKILL);
  daemon_.process().Wait();
  EXPECT_THAT([&] { list_.Collocate(density_.args); }, Fails(RANKMUX_UNAVAILABLE, "daemon"));
}

TEST_P(ClientTest, ARankLoadsNoGpuLibrary) {
  list_.Collocate(density_.args);
  EXPECT_THAT(ReadFile("/proc/self/maps"),
              ::testing::Not(::testing::ContainsRegex("libcuda|nvidia|libamdhip|libOpenCL")));
}

}  // namespace
}  // namespace rankmux::testing
