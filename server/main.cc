// rankmuxd: owns one device, and computes for the ranks of one user until SIGTERM or SIGINT.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "kernels/loader.h"
#include "kernels/status.h"
#include "proto/wire.h"
#include "server/grpc_front_end.h"
#include "server/service.h"
#include "server/shm_front_end.h"
#include "server/socket_directory.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

struct Flags {
  std::string backend = "auto";
  bool no_batching = false;
  std::string log_level = "info";
};

// Replaces "auto" in `name` by what it stands for.
absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(std::string& name) {
  const auto plugins =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/rankmux";
  if (name == "auto") {
    name = "cuda";
    auto gpu = LoadBackend(plugins, name);
    if (gpu.ok()) return gpu;
    spdlog::info("taking the CPU, as there is no CUDA device: {}", gpu.status().message());
    name = "cpu";
  }
  auto backend = LoadBackend(plugins, name);
  if (backend.ok()) return backend;
  return absl::UnavailableError(
      absl::StrFormat("cannot start the %s back end: %s", name, backend.status().message()));
}

// Each rank takes a descriptor, and the usual soft limit is 1024.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Ranks replace their task lists at every step. Faulting fresh pages in for each would cost more
// than validating it, so malloc keeps what is freed.
void KeepFreedMemory() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

absl::Status Serve(Flags flags) {
  // Before any thread starts, so that all of them leave these signals to sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  RaiseDescriptorLimit();
  KeepFreedMemory();

  ASSIGN_OR_RETURN(const auto backend, OpenBackend(flags.backend));
  ASSIGN_OR_RETURN(const auto directory, SocketDirectory::Claim(backend->device_id()));
  ASSIGN_OR_RETURN(auto grpc_socket, directory.Listen(wire::kGrpcSocket, SOCK_STREAM));
  ASSIGN_OR_RETURN(auto shm_socket, directory.Listen(wire::kShmSocket, SOCK_SEQPACKET));

  std::atomic<bool> device_lost = false;
  const auto on_fatal_error = [&](const absl::Status& status) {
    if (device_lost.exchange(true)) return;
    spdlog::critical("{}", status.message());
    kill(getpid(), SIGTERM);
  };
  Service service(flags.backend, *backend, {!flags.no_batching, on_fatal_error});
  const GrpcFrontEnd grpc(service, std::move(grpc_socket));
  const ShmFrontEnd shm(service, std::move(shm_socket));
  spdlog::info("serving in {} with the {} back end on {}", directory.path(), flags.backend,
               backend->device_name());

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  return device_lost ? absl::InternalError("stopped, as the device is lost") : absl::OkStatus();
}

}  // namespace
}  // namespace rankmux::server

int main(int argc, char** argv) try {
  rankmux::server::Flags flags;
  CLI::App app("Owns one GPU and computes for all ranks of a job on this node.", "rankmuxd");
  app.footer("RANKMUX_DIR overrides the folder of the sockets.");
  app.option_defaults()->always_capture_default();
  app.add_option("--backend", flags.backend, "auto takes a GPU if there is one, else the CPU")
      ->check(CLI::IsMember(rankmux::wire::kBackends));
  app.add_flag("--no-batching", flags.no_batching, "Give every request launches of its own");
  app.add_option("--log-level", flags.log_level, "debug also shows refused requests")
      ->check(CLI::IsMember({"debug", "info", "warn", "error"}));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  absl::InitializeLog();  // Or gRPC reports every client that leaves.
  spdlog::set_default_logger(spdlog::stderr_logger_mt("rankmuxd"));
  spdlog::set_level(spdlog::level::from_str(flags.log_level));
  const absl::Status status = rankmux::server::Serve(flags);
  if (!status.ok()) spdlog::error("{}", status.message());
  return status.ok() ? 0 : 1;
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return 1;
}
