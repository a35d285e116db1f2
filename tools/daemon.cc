#include "tools/daemon.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>
#include <thread>

#include "absl/strings/str_format.h"
#include "proto/wire.h"
#include "rankmux/grpc.h"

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
  directory_ = absl::StrFormat("%s-private-%08x", wire::JobDirectory(), std::random_device()());
  const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("rankmuxd");
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start rankmuxd");
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setenv("RANKMUX_DIR", directory_.c_str(), 1);
    execl(program.c_str(), program.c_str(), "--log-level", "warn", "--backend",
          options.backend.c_str(), options.no_batching ? "--no-batching" : nullptr, nullptr);
    std::perror(program.c_str());
    _exit(1);
  }
  child_ = pid;
  while (!Answers()) {
    if (waitpid(pid, nullptr, WNOHANG) != 0) {
      throw Error(RANKMUX_UNAVAILABLE, "rankmuxd did not start");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace rankmux::tools
