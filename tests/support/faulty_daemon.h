#ifndef RANKMUX_TESTS_SUPPORT_FAULTY_DAEMON_H_
#define RANKMUX_TESTS_SUPPORT_FAULTY_DAEMON_H_

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>

#include "rankmux/client.h"
#include "rankmux/grpc.h"
#include "tests/support/client_errors.h"
#include "tests/support/installation.h"
#include "tools/workloads/grid.h"

namespace rankmux::testing {

// A daemon whose GPU fails on command, and a rank with a task list.
class FaultyDaemon {
 public:
  FaultyDaemon(Node::Gpus gpus, const Words& flags, bool by_grpc = false)
      : node(gpus),
        daemon(Words{node.rankmux() + "d", "--hang-seconds", "3", "--no-batching"} + flags,
               environment),
        client(Connect(by_grpc)) {}

  Client Connect(bool by_grpc = false) const {
    Status();
    return by_grpc ? ConnectGrpc(sockets) : Client::Connect(sockets);
  }
  nlohmann::json Status() const { return node.Status(environment); }

  // As in tests/mocks/fault_file.h.
  void Command(const std::string& fault) const {
    std::filesystem::rename(WriteFile("fault", fault), fault_file);
  }

  tools::Doubles Collocate() {
    std::ranges::fill(grid, -1);
    list.Collocate(args);
    return grid;
  }

  const Node node;
  const std::string sockets = NewFolder() / "sockets", fault_file = NewFolder() / "fault";
  const Words environment = {"RANKMUX_DIR=" + sockets, "CUDA_VISIBLE_DEVICES=0",
                             "CUDA_MOCK_FAULT=" + fault_file};
  Process daemon;
  const Client client;
  const TaskList list = tools::CreateTaskList(client, tools::TinyCapture(1));
  const tools::Doubles pab = {1};
  tools::Doubles grid = tools::Doubles(512);
  const CollocateArgs args = {.pab = pab, .grids = {grid}};
  const tools::Doubles expected = Collocate();
};

inline constexpr std::array<rankmux_multiply_task, 1> kOneProduct = {{{1, 1, 1}}};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_FAULTY_DAEMON_H_
