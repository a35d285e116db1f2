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
#include "base/system_limits.h"
#include "node/job_directory.h"
#include "node/leftovers.h"
#include "proto/wire.h"
#include "rankmux/grpc.h"
#include "tools/common/output.h"
#include "tools/common/process.h"

namespace rankmux::tools {

Daemon::Daemon(const DaemonOptions& options, bool must_be_private) {
  const bool suits = !must_be_private && !options.no_batching && Answers() &&
                     (options.backend == "auto" || options.backend == backend_);
  if (!suits) Start(options);
}

Daemon::~Daemon() {
  if (child_ == 0) return;
  kill(child_, SIGTERM);
  kill(child_, SIGCONT);
  waitpid(child_, nullptr, 0);
  node::RemoveLeftovers();  // It may have been killed.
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
    // A private daemon may have the resources that the job's own has been refused.
    const bool is_refusal = child_ == 0 && error.status() == RANKMUX_RESOURCE_EXHAUSTED;
    if (error.status() != RANKMUX_UNAVAILABLE && !is_refusal) throw;
    return false;
  }
}

void Daemon::Start(const DaemonOptions& options) {
  // The daemon makes its folder, and so removes it again, even if this process is killed.
  node::RemoveLeftovers();
  const std::string name =
      absl::StrFormat("%sprivate-%08x", node::kOwnPrefix, std::random_device()());
  directory_ = membership_.emplace("", name + ".owner").directory() + "/" + name;
  Words command = {Installed("bin/rankmuxd"), "--log-level", "warn", "--backend", options.backend};
  if (options.no_batching) command.emplace_back("--no-batching");
  if (!options.device.empty()) command.push_back("--device=" + options.device);
  child_ = Spawn(command, [&] {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("RANKMUX_DIR", directory_.c_str(), 1);
  });
  while (!Answers()) {
    if (waitpid(child_, nullptr, WNOHANG) != 0) {
      node::RemoveLeftovers();
      throw Error(RANKMUX_UNAVAILABLE, "rankmuxd did not start" + LimitsBehind(ENOMEM));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

bool IsLossOfDaemon(const Error& error) {
  return error.status() == RANKMUX_UNAVAILABLE || error.status() == RANKMUX_DATA_LOST;
}

int WithDaemon(const DaemonOptions& options, const std::function<int(const Daemon&)>& work) {
  bool is_gone = false;
  for (int losses = 0;; ++losses) {
    const Daemon daemon(options, /*must_be_private=*/is_gone);
    try {
      return work(daemon);
    } catch (const Error& error) {
      if (!IsLossOfDaemon(error)) throw;
      if (losses == wire::kRestarts)
        throw Error(error.status(), error.what() + LimitsBehind(ENOMEM));
      is_gone = is_gone || error.status() == RANKMUX_UNAVAILABLE;
      PrintError(std::string(error.what()) + "; going on with a new daemon");
    }
  }
}

}  // namespace rankmux::tools
