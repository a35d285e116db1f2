#include "tools/common/daemon.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include "absl/strings/str_format.h"
#include "node/job_directory.h"
#include "rankmux/grpc.h"
#include "tools/common/process.h"

namespace rankmux::tools {

Daemon::Daemon(const DaemonOptions& options) {
  const bool suits = !options.no_batching && Answers() &&
                     (options.backend == "auto" || options.backend == backend_);
  if (!suits) Start(options);
}

Daemon::~Daemon() {
  if (child_ == 0) return;
  kill(child_, SIGTERM);
  waitpid(child_, nullptr, 0);
}

Client Daemon::Connect(const std::string& transport) const {
  return transport == "grpc" ? ConnectGrpc(directory_) : Client::Connect(directory_);
}

std::string Daemon::Describe(int ranks, const std::string& transport) const {
  return absl::StrFormat("%d %s by %s, served by the %s back end on %s", ranks,
                         ranks == 1 ? "rank" : "ranks", transport, backend_, device_);
}

bool Daemon::Answers() {
  try {
    const Client client = Connect();
    backend_ = client.backend();
    device_ = client.device();
    return true;
  } catch (const Error& error) {
    if (error.status() != RANKMUX_UNAVAILABLE) throw;
    return false;
  }
}

void Daemon::Start(const DaemonOptions& options) {
  // The daemon makes this folder, and so removes it again, even if this process is killed.
  directory_ = absl::StrFormat("%s-private-%08x", node::JobDirectory(), std::random_device()());
  Words command = {Installed("bin/rankmuxd"), "--log-level", "warn", "--backend", options.backend};
  if (options.no_batching) command.emplace_back("--no-batching");
  child_ = Spawn(command, [&] {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("RANKMUX_DIR", directory_.c_str(), 1);
  });
  while (!Answers()) {
    if (waitpid(child_, nullptr, WNOHANG) != 0) {
      throw Error(RANKMUX_UNAVAILABLE, "rankmuxd did not start");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace rankmux::tools
