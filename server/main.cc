// rankmuxd: owns one device, and computes for the ranks of one user until SIGTERM or SIGINT.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "kernels/status.h"
#include "proto/job_directory.h"
#include "proto/ledger.h"
#include "proto/wire.h"
#include "server/acceptor.h"
#include "server/devices.h"
#include "server/grpc_front_end.h"
#include "server/service.h"
#include "server/shm_front_end.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

struct Flags {
  std::string backend = "auto";
  std::string device;
  bool list_devices = false;
  bool until_unused = false;
  bool no_batching = false;
  uint64_t device_memory = 0;
  uint64_t pinned_memory = Service::kDefaultPinnedBytes;
  std::string trace;
  std::optional<double> hang_seconds;
  std::string log_level = "info";
};

absl::Status CannotStart(const Flags& flags, const absl::Status& cause) {
  return absl::UnavailableError(
      absl::StrFormat("cannot start the %s back end: %s", flags.backend, cause.message()));
}

// Fills in what the flags leave open.
absl::Status ChooseDevice(Flags& flags) {
  if (!flags.device.empty()) return absl::OkStatus();
  const absl::StatusOr<Survey> survey = SurveyDevices(flags.backend);
  if (!survey.ok()) return CannotStart(flags, survey.status());
  if (flags.list_devices) {
    absl::PrintF("%s\n", AsJson(*survey));
    std::fflush(stdout);
  } else if (!survey->why_no_gpu.empty()) {
    spdlog::info("taking the CPU, as there is no GPU: {}", survey->why_no_gpu);
  }
  flags.backend = survey->backend;
  flags.device = survey->devices.front().id;
  return absl::OkStatus();
}

// A launcher reads the list from a socket, and answers with a byte if it wants the first device
// served. That spares a second start of the driver.
bool LauncherWantsDaemon() {
  shutdown(STDOUT_FILENO, SHUT_WR);
  char wanted = 0;
  const bool answered = TEMP_FAILURE_RETRY(recv(STDOUT_FILENO, &wanted, 1, 0)) == 1;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return answered;
}

absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const Flags& flags) {
  const absl::StatusOr<const Plugin*> plugin = InstalledPlugin(flags.backend);
  auto backend = plugin.ok() ? (*plugin)->open(flags.device) : plugin.status();
  if (!backend.ok()) return CannotStart(flags, backend.status());
  return backend;
}

// Launchers that were killed leave their ledger behind. While another device is in use it may have
// live ones, and the last of them must find itself alone to print the summary.
void RemoveAbandonedLedger(const wire::DeviceDirectory& own) {
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(wire::JobDirectory(), gone)) {
    if (entry.path() != own.path() &&
        std::filesystem::exists(entry.path() / wire::kShmSocket, gone))
      return;
  }
  wire::MeetingPoint("", wire::Ledger::kFile).Leave();
}

// Returns at a stop signal, or when no launcher and no client is left.
void WaitUntilUnused(const sigset_t& stop_signals, const wire::DeviceDirectory& directory,
                     const Service& service) {
  constexpr timespec kInterval = {.tv_nsec = 5'000'000};
  while (sigtimedwait(&stop_signals, nullptr, &kInterval) < 0) {
    if (!directory.SuspendLeases()) continue;
    if (service.sessions() == 0) return RemoveAbandonedLedger(directory);
    directory.ResumeLeases();
  }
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

  RETURN_IF_ERROR(ChooseDevice(flags));
  if (flags.list_devices && !(flags.until_unused && LauncherWantsDaemon())) return absl::OkStatus();
  wire::DeviceDirectory directory(flags.device);
  if (!directory.Elect()) {
    return absl::AlreadyExistsError("another daemon already serves " + directory.path());
  }
  std::unique_ptr<Trace> trace;
  if (!flags.trace.empty()) {
    ASSIGN_OR_RETURN(trace, Trace::Create(flags.trace));
  }
  // Opening a GPU takes long. Meanwhile ranks can connect, and go on starting up.
  ASSIGN_OR_RETURN(auto grpc_socket, Listen(directory.path(), wire::kGrpcSocket, SOCK_STREAM));
  ASSIGN_OR_RETURN(auto shm_socket, Listen(directory.path(), wire::kShmSocket, SOCK_SEQPACKET));
  ASSIGN_OR_RETURN(const auto backend, OpenBackend(flags));
  if (flags.device_memory > 0) backend->LimitDeviceBytes(flags.device_memory);

  std::atomic<bool> device_lost = false;
  const auto on_fatal_error = [&](const absl::Status& status) {
    device_lost = true;
    spdlog::critical("{}", status.message());
    kill(getpid(), SIGTERM);
  };
  // A processor does not hang, and may take very long.
  const bool on_host = flags.backend == "cpu" || flags.backend == "reference";
  const double hang_seconds = flags.hang_seconds.value_or(on_host ? 0 : 300);
  // Only the end of the process stops a kernel. The clients learn of it by the hang-up.
  const auto on_hang = [&] {
    spdlog::critical("the device has hung for {} s; --hang-seconds sets that limit", hang_seconds);
    std::fflush(nullptr);
    std::_Exit(1);
  };
  Service service(flags.backend, *backend,
                  {!flags.no_batching, on_fatal_error, trace.get(), hang_seconds, on_hang},
                  flags.pinned_memory);
  const GrpcFrontEnd grpc(service, std::move(grpc_socket));
  const ShmFrontEnd shm(service, std::move(shm_socket));
  spdlog::info("serving in {} with the {} back end on {}", directory.path(), flags.backend,
               backend->device_name());

  if (flags.until_unused) {
    WaitUntilUnused(stop_signals, directory, service);
  } else {
    TEMP_FAILURE_RETRY(sigwaitinfo(&stop_signals, nullptr));
  }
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
  app.add_option("--device", flags.device, "An id from --list-devices; by default the first")
      ->check([&](const std::string& id) {
        if (flags.backend == "auto") return "it needs a --backend other than auto";
        return id.find_first_of("/.,") == std::string::npos ? "" : "it is no device's id";
      });
  app.add_flag("--list-devices", flags.list_devices, "Print the visible devices as JSON, and exit")
      ->excludes("--device");
  app.add_flag("--until-unused", flags.until_unused,
               "Stop when no client and no `rankmux run` is left");
  app.add_flag("--no-batching", flags.no_batching, "Give every request launches of its own");
  app.add_option("--device-memory", flags.device_memory,
                 "The most to allocate on a GPU, such as 20GiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("");
  app.add_option("--pinned-memory", flags.pinned_memory, "The most to page-lock for one client")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("16GiB");
  app.add_option("--hang-seconds", flags.hang_seconds,
                 "Exit if the device is stuck for so long; by default 300 on a GPU, and 0 is never")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--trace", flags.trace, "Write a timeline for Perfetto")->type_name("FILE");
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
  // A job may be waiting, and the kernel frees the GPU without its runtime's exit handlers.
  std::fflush(nullptr);
  std::_Exit(status.ok() ? 0 : 1);
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return 1;
}
