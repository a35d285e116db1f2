// A daemon whose GPU, a mock, fails, hangs or runs out of memory on command.

#include <array>
#include <csignal>

#include "rankmux/client.h"
#include "tests/client_errors.h"
#include "tests/endless_tensors.h"
#include "tests/installation.h"
#include "tools/mock_rank.h"

namespace rankmux::testing {
namespace {

using tools::Doubles;

class DeviceFaultTest : public ::testing::Test {
 protected:
  Client Connect() const {
    node_.Status(environment_);
    return Client::Connect(sockets_);
  }
  void Command(const std::string& fault) const { std::ofstream(fault_file_) << fault; }

  const Node node_{Node::Gpus::kMock};
  const std::string sockets_ = NewFolder() / "sockets", fault_file_ = NewFolder() / "fault";
  const Words environment_ = {"RANKMUX_DIR=" + sockets_, "CUDA_VISIBLE_DEVICES=0",
                              "CUDA_MOCK_FAULT=" + fault_file_};
  Process daemon_{{node_.rankmux() + "d", "--hang-seconds", "3", "--no-batching"}, environment_};
  const Client client_ = Connect();
  const TaskList list_ = tools::CreateTaskList(client_, tools::TinyCapture(1));
  const Doubles pab_ = {1};
  Doubles grid_ = Doubles(512, -1);
  const CollocateArgs args_ = {.pab = pab_, .grids = {grid_}};
};

TEST_F(DeviceFaultTest, RunningOutOfMemoryFailsOnlyThatCall) {
  Command("full");
  EXPECT_THAT([&] { list_.Collocate(args_); }, Fails(RANKMUX_RESOURCE_EXHAUSTED, "full"));
  Command("");
  list_.Collocate(args_);
  EXPECT_GT(grid_[4 * (64 + 8 + 1)], 0);
}

TEST_F(DeviceFaultTest, AfterAFatalErrorNoWaitingCallSucceeds) {
  const Array a = client_.CreateArray(1), c = client_.CreateArray(1);
  const std::array<rankmux_multiply_task, 1> tasks = {{{1, 1, 1}}};
  Command("hang");
  Request first = list_.CollocateAsync(args_), second = c.MultiplyAsync(1, a, a, tasks);
  client_.Ping();  // Both are queued now.
  std::filesystem::rename(WriteFile("fault", "fail"), fault_file_);
  EXPECT_THAT([&] { first.Wait(); }, Fails(RANKMUX_INTERNAL, "the mock GPU has failed"));
  EXPECT_THAT([&] { second.Wait(); }, Fails(RANKMUX_INTERNAL, "the device is lost"));
  EXPECT_THAT(daemon_.Wait(), Exits(1, "the mock GPU has failed"));
  EXPECT_EQ(grid_, Doubles(512, -1));
  EXPECT_THAT(node_.Run({"status"}, environment_), Exits(1, "no daemon answers"));
}

TEST_F(DeviceFaultTest, AHungKernelEndsTheDaemonAndEveryWait) {
  Command("hang");
  Request request = list_.CollocateAsync(args_);
  client_.Ping();
  EXPECT_THAT([&] { Client::Connect(sockets_).CreateArray(1); },
              Fails(RANKMUX_UNAVAILABLE, "gone"));
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_UNAVAILABLE, "gone"));
  EXPECT_THAT(daemon_.Wait(), Exits(1, "the device has hung for 3 s"));
}

TEST_F(DeviceFaultTest, ASuspendedJobIsNoHang) {
  Command("hang");
  Request request = list_.CollocateAsync(args_);
  client_.Ping();
  daemon_.Signal(SIGSTOP);
  sleep(4);
  daemon_.Signal(SIGCONT);
  usleep(300'000);
  Command("");
  EXPECT_NO_THROW(request.Wait());
}

TEST_F(DeviceFaultTest, ALongJobIsNoHang) {
  const Tensors tensors = EndlessTensors(client_);
  rankmux_triples_result result = {};
  Request request = tensors.TriplesAsync({}, result);
  sleep(4);
  request.Cancel();
  EXPECT_THAT([&] { request.Wait(); }, Fails(RANKMUX_CANCELLED, "cancelled"));
}

}  // namespace
}  // namespace rankmux::testing
