// rankmuxd: owns one device, and computes for the ranks of one user until SIGTERM or SIGINT.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "kernels/self_test.h"
#include "kernels/status.h"
#include "proto/job_directory.h"
#include "proto/ledger.h"
#include "proto/version.h"
#include "proto/wire.h"
#include "server/acceptor.h"
#include "server/devices.h"
#include "server/grpc_front_end.h"
#include "server/restart.h"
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
  bool self_test = false;
  bool until_unused = false;
  bool no_batching = false;
  uint64_t device_memory = 0;
  uint64_t pinned_memory = Service::kDefaultPinnedBytes;
  std::string trace;
  std::optional<double> hang_seconds;
  int restarts = wire::kRestarts, restarted = 0;
  std::string log_level = "info";
  std::vector<std::string> command;  // As it was typed.
};

// Time enough to compile kernels. A device that hangs must not keep the ranks waiting for good.
constexpr int kShortSelfTestSeconds = 300;

// Wakes the main thread. No scheduler or user sends this signal.
constexpr int kDeviceLost = SIGSTKFLT;

// A job may be waiting, and the kernel frees the GPU without its runtime's exit handlers.
[[noreturn]] void Exit(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

// Or a stop would wait for a hung kernel.
void ExitIfDeviceGetsLost() {
  std::signal(kDeviceLost, [](int) { std::_Exit(1); });
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, kDeviceLost);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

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

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& backend,
                                              const std::string& device) {
  ASSIGN_OR_RETURN(const Plugin* plugin, InstalledPlugin(backend));
  return plugin->open(device);
}

// On hardware that is new to us, or on request, it must pass a self-test.
absl::StatusOr<std::unique_ptr<Backend>> OpenAndTest(const Flags& flags) {
  ASSIGN_OR_RETURN(auto backend, Open(flags.backend, flags.device));
  if (backend->is_tested() && !flags.self_test) return backend;
  ASSIGN_OR_RETURN(const auto reference, Open("reference", "reference"));
  if (!flags.self_test) alarm(kShortSelfTestSeconds);
  RETURN_IF_ERROR(Run(flags.self_test ? SelfTest::kFull : SelfTest::kShort, *backend, *reference,
                      [&](std::string_view name) {
                        if (flags.self_test) std::cout << name << '\n' << std::flush;
                        spdlog::debug("passed the self-test of {}", name);
                      }));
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

// Returns a stop signal, or zero when no launcher and no client is left.
int WaitUntilUnused(const sigset_t& stop_signals, const wire::DeviceDirectory& directory,
                    Service& service) {
  constexpr timespec kInterval = {.tv_nsec = 5'000'000};
  while (true) {
    if (const int signal = sigtimedwait(&stop_signals, nullptr, &kInterval); signal > 0)
      return signal;
    if (!directory.SuspendLeases()) continue;
    if (service.RetireIfUnused()) break;
    directory.ResumeLeases();
  }
  RemoveAbandonedLedger(directory);
  return 0;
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

// Returns only if it may not or cannot.
void Restart(const Flags& flags, const FileDescriptor& promise) {
  if (flags.restarted >= flags.restarts) return;
  std::vector<std::string> command = flags.command;
  std::erase(command, "--list-devices");
  command.insert(command.end(), {"--backend=" + flags.backend, "--device=" + flags.device,
                                 "--restarted=" + std::to_string(flags.restarted + 1)});
  StartAnew(std::move(command), promise);
}

absl::Status Serve(Flags flags) {
  // Before any thread starts, so that all of them leave these signals to sigwait.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGTERM, SIGINT, kDeviceLost}) sigaddset(&stop_signals, signal);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  RaiseDescriptorLimit();
  KeepFreedMemory();

  RETURN_IF_ERROR(ChooseDevice(flags));
  if (flags.list_devices && !(flags.until_unused && LauncherWantsDaemon())) return absl::OkStatus();
  if (flags.self_test) return OpenAndTest(flags).status();
  std::optional<wire::DeviceDirectory> directory(flags.device);
  const std::string path = directory->path();
  if (!directory->Elect()) return absl::AlreadyExistsError("another daemon already serves " + path);
  const FileDescriptor promise = wire::DeviceDirectory::PromiseRestart(path);
  std::unique_ptr<Trace> trace;
  if (!flags.trace.empty()) {
    const std::string life = flags.restarted > 0 ? "." + std::to_string(flags.restarted) : "";
    ASSIGN_OR_RETURN(trace, Trace::Create(flags.trace + life));
  }
  // Opening a GPU takes long. Meanwhile ranks can connect, and go on starting up.
  ASSIGN_OR_RETURN(auto grpc_socket, Listen(path, wire::kGrpcSocket, SOCK_STREAM));
  ASSIGN_OR_RETURN(auto shm_socket, Listen(path, wire::kShmSocket, SOCK_SEQPACKET));
  if (flags.restarted > 0) alarm(wire::kRestartSeconds);  // The driver may be stuck as well.
  const auto opened = OpenAndTest(flags);
  if (!opened.ok()) return CannotStart(flags, opened.status());
  const std::unique_ptr<Backend>& backend = *opened;
  alarm(0);
  if (flags.device_memory > 0) backend->LimitDeviceBytes(flags.device_memory);

  const auto on_fatal_error = [&, main_thread = pthread_self()](const absl::Status& status) {
    spdlog::critical("{}; {} of {} restarts are left", status.message(),
                     flags.restarts - flags.restarted, flags.restarts);
    pthread_kill(main_thread, kDeviceLost);
  };
  // A processor does not hang, and may take very long.
  const bool on_host = flags.backend == "cpu" || flags.backend == "reference";
  Service service(flags.backend, *backend,
                  {!flags.no_batching, on_fatal_error, trace.get(),
                   flags.hang_seconds.value_or(on_host ? 0 : 300)},
                  flags.pinned_memory, flags.restarted);
  const GrpcFrontEnd grpc(service, std::move(grpc_socket));
  ShmFrontEnd shm(service, std::move(shm_socket));
  spdlog::info("serving in {} with the {} back end on {}", path, flags.backend,
               backend->device_name());

  const int signal = flags.until_unused ? WaitUntilUnused(stop_signals, *directory, service)
                                        : TEMP_FAILURE_RETRY(sigwaitinfo(&stop_signals, nullptr));
  grpc.ReportUnhealthy();
  if (!service.scheduler().device_lost()) {
    spdlog::info("stopping");
    ExitIfDeviceGetsLost();
    return absl::OkStatus();
  }

  // A worker may be stuck for good, so nothing is shut down in order.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // For the last replies.
  shm.HangUp();
  if (signal == kDeviceLost) Restart(flags, promise);
  directory.reset();
  Exit(1);
}

}  // namespace
}  // namespace rankmux::server

int main(int argc, char** argv) try {
  rankmux::server::Flags flags;
  CLI::App app("Owns one GPU and computes for all ranks of a job on this node.", "rankmuxd");
  app.footer("RANKMUX_DIR overrides the folder of the sockets.");
  app.set_version_flag("--version", std::string("rankmuxd ") + rankmux::wire::kVersion);
  app.option_defaults()->always_capture_default()->take_last();
  flags.command.assign(argv, argv + argc);
  app.add_option("--backend", flags.backend, "auto takes a GPU if there is one, else the CPU")
      ->check(CLI::IsMember(rankmux::wire::kBackends));
  app.add_option("--device", flags.device, "An id from --list-devices; by default the first")
      ->check([&](const std::string& id) {
        if (flags.backend == "auto") return "it needs a --backend other than auto";
        return id.find_first_of("/.,") == std::string::npos ? "" : "it is no device's id";
      });
  app.add_flag("--list-devices", flags.list_devices, "Print the visible devices as JSON, and exit")
      ->excludes("--device");
  app.add_flag("--self-test", flags.self_test,
               "Check the device against the reference, print each case that passes, and exit")
      ->excludes("--list-devices");
  app.add_flag("--until-unused", flags.until_unused,
               "Stop when no client and no `rankmux run` is left");
  app.add_flag("--no-batching", flags.no_batching, "Give every request launches of its own");
  app.add_option("--device-memory", flags.device_memory,
                 "The most to allocate on a GPU, such as 20GiB; idle data then moves to the host")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("");
  app.add_option("--pinned-memory", flags.pinned_memory, "The most to page-lock for one client")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->default_str("16GiB");
  app.add_option("--hang-seconds", flags.hang_seconds,
                 "A device stuck for so long has failed; by default 300 on a GPU, and 0 is never")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--restarts", flags.restarts,
                 "How often to start anew after the device has failed")
      ->check(CLI::Range(0, 100));
  app.add_option("--restarted", flags.restarted)->group("");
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
  rankmux::server::Exit(status.ok() ? 0 : 1);
} catch (const std::exception& error) {
  spdlog::critical("{}", error.what());
  return 1;
}
