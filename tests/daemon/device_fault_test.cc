// A mock GPU fails, hangs or runs out of memory under a daemon that may not restart.

#include <csignal>

#include "tests/support/endless_tensors.h"
#include "tests/support/faulty_daemon.h"
#include "tests/support/grpc_stream.h"

namespace rankmux::testing {
namespace {

class DeviceFaultTest : public ::testing::Test, protected FaultyDaemon {
 protected:
  DeviceFaultTest() : FaultyDaemon(Node::Gpus::kMock, {"--restarts", "0"}) {}

  Request Hang() {
    Command("hang");
    Request request = list.CollocateAsync(args);
    client.Ping();  // It is queued now.
    return request;
  }
};

TEST_F(DeviceFaultTest, RunningOutOfMemoryFailsOnlyThatCall) {
  Command("full");
  EXPECT_THAT([&] { Collocate(); }, Fails(RANKMUX_RESOURCE_EXHAUSTED, "full"));
  Command("");
  EXPECT_EQ(Collocate(), expected);
  EXPECT_GT(expected[4 * (64 + 8 + 1)], 0);
}

TEST_F(DeviceFaultTest, AnErrorThatTheDeviceSurvivesFailsOnlyThatCall) {
  const Array sum = client.CreateArray(1);
  sum.Write(pab);
  Command("error");
  EXPECT_THAT([&] { Collocate(); }, Fails(RANKMUX_ABORTED, "a launch was refused"));
  Command("");
  EXPECT_EQ(Collocate(), expected);
  tools::Doubles kept(1);
  sum.Read(kept);
  EXPECT_EQ(kept, pab);
}

TEST_F(DeviceFaultTest, ASlowCallThatAdvancesIsNoHang) {
  Command("slow");
  Request request = list.CollocateAsync(args);
  sleep(4);
  EXPECT_FALSE(request.Ready());
  Command("");
  EXPECT_NO_THROW(request.Wait());
}

TEST_F(DeviceFaultTest, AKindThatTheBackendLacksIsUnimplemented) {
  const Node other(Node::Gpus::kMock);
  const std::string directory = NewFolder() / "sockets";
  const Words gridless = {"RANKMUX_DIR=" + directory, "CUDA_VISIBLE_DEVICES=gridless"};
  const Process lacking({other.rankmux() + "d"}, gridless);
  EXPECT_EQ(other.Status(gridless)["kinds"],
            nlohmann::json({"dense", "multiply", "pw", "sparse", "triples", "xc"}));
  const Client limited = Client::Connect(directory);
  EXPECT_TRUE(client.HasKind("grid"));
  EXPECT_FALSE(limited.HasKind("grid"));
  EXPECT_TRUE(limited.HasKind("multiply"));
  EXPECT_THAT([&] { tools::CreateTaskList(limited, tools::TinyCapture(1)); },
              Fails(RANKMUX_UNIMPLEMENTED, "create_task_list is grid work"));
  const Array a = limited.CreateArray(1);
  EXPECT_NO_THROW(limited.CreateArray(1).Multiply(1, a, a, kOneProduct));
}

TEST_F(DeviceFaultTest, AfterAFatalErrorNoWaitingCallSucceeds) {
  const Array a = client.CreateArray(1), c = client.CreateArray(1);
  std::ranges::fill(grid, -1);
  Request first = Hang(), second = c.MultiplyAsync(1, a, a, kOneProduct);
  client.Ping();
  Command("fail");
  EXPECT_THAT([&] { first.Wait(); }, Fails(RANKMUX_INTERNAL, "the mock GPU has failed"));
  EXPECT_THAT([&] { second.Wait(); }, Fails(RANKMUX_INTERNAL, "the device is lost"));
  EXPECT_THAT(daemon.Wait(), Exits(1, "the mock GPU has failed; 0 of 0 restarts are left"));
  EXPECT_EQ(grid, tools::Doubles(512, -1));
  EXPECT_THAT(node.Run({"status"}, environment), Exits(1, "no daemon answers"));
}

TEST_F(DeviceFaultTest, AHungKernelTurnsHealthBadAndEndsEveryWait) {
  GrpcStream health(sockets, "/grpc.health.v1.Health/Watch", "");
  EXPECT_EQ(health.Read(), kServing);
  Request request = Hang();
  EXPECT_THAT([&] { Client::Connect(sockets).CreateArray(1); }, Fails(RANKMUX_UNAVAILABLE, "gone"));
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_UNAVAILABLE, "gone"));
  EXPECT_EQ(health.Read(), kNotServing);
  EXPECT_THAT(daemon.Wait(), Exits(1, "the device has hung for 3 s"));
}

TEST_F(DeviceFaultTest, AHungKernelDoesNotOutlastSigterm) {
  const Request request = Hang();
  daemon.Signal(SIGTERM);
  EXPECT_THAT(daemon.Wait(), Exits(1, "the device has hung"));
}

TEST_F(DeviceFaultTest, ASuspendedJobIsNoHang) {
  Request request = Hang();
  daemon.Signal(SIGSTOP);
  sleep(4);
  daemon.Signal(SIGCONT);
  usleep(300'000);
  Command("");
  EXPECT_NO_THROW(request.Wait());
}

TEST_F(DeviceFaultTest, ALongJobIsNoHang) {
  const Tensors tensors = EndlessTensors(client);
  rankmux_triples_result result = {};
  Request request = tensors.TriplesAsync({}, result);
  sleep(4);
  request.Cancel();
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_CANCELLED, "cancelled"));
}

}  // namespace
}  // namespace rankmux::testing
