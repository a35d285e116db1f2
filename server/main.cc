// rankmuxd: owns one device, and computes for the ranks of one user until SIGTERM or SIGINT.

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/log/initialize.h"
#include "absl/strings/str_format.h"
#include "base/cache_folder.h"
#include "base/cpu_list.h"
#include "base/status.h"
#include "base/system_limits.h"
#include "kernels/backend/self_test.h"
#include "node/daemon_report.h"
#include "node/device_directory.h"
#include "node/leftovers.h"
#include "node/sockets.h"
#include "proto/wire.h"
#include "server/devices.h"
#include "server/flags.h"
#include "server/front_ends/grpc_front_end.h"
#include "server/front_ends/listener.h"
#include "server/front_ends/shm_front_end.h"
#include "server/liveness.h"
#include "server/restart.h"
#include "server/session/service.h"
#include "server/signals.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

// Long enough for OpenCL to compile its kernels for the self-test.
constexpr std::chrono::seconds kStartTime(300);

// Skips the exit handlers. Those of a GPU's runtime are slow, and the kernel frees the device
// anyway.
[[noreturn]] void Exit(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

void ReportFailure(int report_fd, std::string_view cause) {
  spdlog::error("{}", cause);
  node::DaemonReporter(report_fd).Failed(cause);
}

// Libraries let exceptions out of threads and constructors when the system refuses them something.
// That is reported as a failure, which is no reason to start the daemon again. Anything else is a
// crash.
void ReportRefusalsOnTerminate(int report_fd) {
  static int fd = report_fd;
  static const std::terminate_handler crash = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::system_error& error) {
      ReportFailure(fd, CauseOf(error));
      Exit(1);
    } catch (...) {  // NOLINT(bugprone-empty-catch)
    }
    crash();
  });
}

absl::Status CannotStart(const Flags& flags, const absl::Status& cause) {
  return absl::UnavailableError(
      absl::StrFormat("cannot start the %s back end: %s", flags.backend, cause.message()) +
      LimitsBehind(ENOMEM));
}

// Fills in what the flags leave open.
absl::StatusOr<Device> ChooseDevice(Flags& flags) {
  if (!flags.device.empty()) {
    Device device = Identify(flags.backend, flags.device);
    flags.device = device.id;
    return device;
  }
  const absl::StatusOr<Survey> survey = SurveyDevices(flags.backend);
  if (!survey.ok()) return CannotStart(flags, survey.status());
  if (flags.list_devices) {
    absl::PrintF("%s\n", AsJson(*survey));
    std::fflush(stdout);
  } else if (!survey->why_no_gpu.empty()) {
    spdlog::info("taking the CPU, as there is no GPU: {}", survey->why_no_gpu);
  } else if (!survey->passed_over.empty()) {
    spdlog::warn("{}", survey->passed_over);
  }
  flags.backend = survey->backend;
  flags.device = survey->devices.front().id;
  return survey->devices.front();
}

// A launcher gives the daemon a socket as its standard output. It reads the list of devices there,
// and answers with a byte if it wants the first one served. That saves starting the driver twice.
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

// A back end must pass the self-test on request, and on hardware that its kernels have never run
// on.
absl::StatusOr<std::unique_ptr<Backend>> OpenAndTest(const Flags& flags) {
  ASSIGN_OR_RETURN(auto backend, Open(flags.backend, flags.device));
  if (backend->is_tested() && !flags.self_test) return backend;
  ASSIGN_OR_RETURN(const auto reference, Open("reference", "reference"));
  RETURN_IF_ERROR(RunSelfTest(flags.self_test ? SelfTest::kFull : SelfTest::kShort, *backend,
                              *reference, [&](std::string_view name) {
                                if (flags.self_test) std::cout << name << '\n' << std::flush;
                                spdlog::debug("passed the self-test of {}", name);
                              }));
  return backend;
}

// Returns a stop signal, or zero when no launcher and no client is left.
int WaitUntilUnused(const sigset_t& stop_signals, const node::DeviceDirectory& directory,
                    Service& service) {
  constexpr timespec kInterval = {.tv_nsec = 5'000'000};
  while (true) {
    if (const int signal = sigtimedwait(&stop_signals, nullptr, &kInterval); signal > 0)
      return signal;
    if (!directory.SuspendLeases()) continue;
    if (service.RetireIfUnused()) return 0;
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

// Drivers would make caches of their own in the user's home, even if they have nothing to keep.
void GatherDriverCaches() {
  const std::optional<std::string> folder = KernelCacheFolder();
  if (!folder) return;
  setenv("CUDA_CACHE_PATH", (*folder + "/nvidia").c_str(), /*replace=*/0);
  setenv("POCL_CACHE_DIR", (*folder + "/pocl").c_str(), /*replace=*/0);
}

// Executes the daemon again, with its back end and device now fixed. Returns only if it fails.
void StartAnew(const Flags& flags, int restarted, int restart_lock = -1) {
  std::vector<std::string> command = flags.command;
  std::erase(command, "--list-devices");
  command.insert(command.end(), {"--backend=" + flags.backend, "--device=" + flags.device,
                                 "--restarted=" + std::to_string(restarted)});
  Reexecute(std::move(command), {restart_lock, flags.report_fd});
}

absl::Status Serve(Flags flags) {
  const sigset_t stop_signals = TakeOverSignals(flags.until_unused && flags.report_fd >= 0);
  RaiseDescriptorLimit();
  KeepFreedMemory();
  GatherDriverCaches();

  // A named back end has its libraries even where it has no device.
  if (flags.list_libraries && flags.backend != "auto") return PrintLibraries(flags.backend);
  ASSIGN_OR_RETURN(const Device device, ChooseDevice(flags));
  if (flags.list_devices && !(flags.until_unused && LauncherWantsDaemon())) return absl::OkStatus();
  if (flags.list_libraries) return PrintLibraries(flags.backend);
  if (device.needs_new_process) StartAnew(flags, flags.restarted);
  if (flags.self_test) return OpenAndTest(flags).status();
  if (!flags.until_unused) node::RemoveLeftovers();  // A launcher has done so.
  std::optional<node::DeviceDirectory> directory(flags.device);
  const std::string path = directory->path();
  if (!directory->Elect(flags.until_unused))
    return absl::AlreadyExistsError("another daemon already serves " + path);
  const FileDescriptor restart_lock =
      directory->HoldRestartLock(node::DeviceDirectory::Restarter::kDaemon);
  directory->AddAliases(device.former_id);
  std::unique_ptr<Trace> trace;
  if (!flags.trace.empty()) {
    const std::string suffix = flags.restarted > 0 ? "." + std::to_string(flags.restarted) : "";
    ASSIGN_OR_RETURN(trace, Trace::Create(flags.trace + suffix));
  }
  // Opening a GPU takes long. Meanwhile ranks can connect, and go on starting up.
  Listener grpc_socket(path, node::kGrpcSocket, SOCK_STREAM);
  Listener shm_socket(path, node::kShmSocket, SOCK_SEQPACKET);
  const auto start_time =
      flags.restarted > 0 ? std::chrono::seconds(wire::kRestartSeconds) : kStartTime;
  std::optional<Liveness> liveness(std::in_place, *directory);
  liveness->SetDeadline(start_time, [&] {
    ReportFailure(flags.report_fd, absl::StrFormat("the %s back end has not started within %d s",
                                                   flags.backend, start_time.count()));
    Exit(1);
  });
  const auto opened = OpenAndTest(flags);
  if (!opened.ok()) return CannotStart(flags, opened.status());
  const std::unique_ptr<Backend>& backend = *opened;
  PreferCpus(ParseCpuList(backend->cpus()));
  if (flags.device_memory > 0) backend->LimitDeviceBytes(flags.device_memory);

  const auto on_device_lost = [&, main_thread = pthread_self()](const absl::Status& status) {
    const std::string cause = absl::StrFormat("%s; %d of %d restarts are left", status.message(),
                                              flags.restarts - flags.restarted, flags.restarts);
    spdlog::critical("{}", cause);
    node::DaemonReporter(flags.report_fd).DeviceLost(cause);
    pthread_kill(main_thread, kDeviceLost);
  };
  // Only a GPU is watched by default.
  const bool on_host = flags.backend == "cpu" || flags.backend == "reference";
  Service service(flags.backend, *backend,
                  {!flags.no_batching, on_device_lost, trace.get(),
                   flags.hang_seconds.value_or(on_host ? 0 : 300)},
                  flags.pinned_memory, flags.restarted);
  const GrpcFrontEnd grpc(service, std::move(grpc_socket));
  ShmFrontEnd shm(service, std::move(shm_socket));
  liveness->ClearDeadline();
  node::DaemonReporter(flags.report_fd).Started();
  spdlog::info("serving in {} with the {} back end on {}", path, flags.backend,
               backend->device_name());

  const int signal = flags.until_unused ? WaitUntilUnused(stop_signals, *directory, service)
                                        : TEMP_FAILURE_RETRY(sigwaitinfo(&stop_signals, nullptr));
  grpc.ReportUnhealthy();
  if (!service.scheduler().device_lost()) {
    spdlog::info("stopping");
    ExitIfDeviceGetsLost();
    // Without clients there is nothing to wait for, and gRPC hangs if it was ever refused a thread.
    if (service.sessions() == 0) {
      liveness->SetDeadline(std::chrono::seconds(2), [&] {
        directory.reset();
        Exit(0);
      });
    }
    return absl::OkStatus();
  }

  // A worker may be stuck for ever, so nothing is shut down in order.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // For the last replies.
  liveness.reset();
  directory->StopBeating();
  shm.HangUp();
  if (signal == kDeviceLost && flags.restarted < flags.restarts)
    StartAnew(flags, flags.restarted + 1, restart_lock.get());
  directory.reset();
  Exit(1);
}

}  // namespace
}  // namespace rankmux::server

int main(int argc, char** argv) {
  rankmux::server::Flags flags;
  absl::Status status;
  try {
    if (const std::optional<int> exit_status = ParseFlags(argc, argv, flags)) return *exit_status;
    absl::InitializeLog();  // Without it, gRPC logs every client that leaves.
    spdlog::set_default_logger(spdlog::stderr_logger_mt("rankmuxd"));
    spdlog::set_level(spdlog::level::from_str(flags.log_level));
    rankmux::server::ReportRefusalsOnTerminate(flags.report_fd);
    status = rankmux::server::Serve(flags);
  } catch (const std::exception& error) {
    status = absl::InternalError(rankmux::CauseOf(error));
  }
  if (flags.until_unused) rankmux::node::RemoveLeftovers();  // Its launcher may have been killed.
  if (status.ok()) {
    rankmux::node::DaemonReporter(flags.report_fd).Stopped();
  } else {
    rankmux::server::ReportFailure(flags.report_fd, status.message());
  }
  rankmux::server::Exit(status.ok() ? 0 : 1);
}
