#include "tools/run/child_daemon.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "absl/strings/str_format.h"
#include "node/device_directory.h"
#include "node/job_directory.h"
#include "proto/wire.h"
#include "tools/common/output.h"

namespace rankmux::tools {
namespace {

// Whether an environment variable is passed on to the daemon. All others, such as preloads and
// those that tell MPI who a rank is, stay with the rank.
bool DaemonNeeds(std::string_view name) {
  const auto is = [&](const char* other) { return name == other; };
  const auto begins = [&](const char* prefix) { return name.starts_with(prefix); };
  constexpr std::array kNames = {"HOME",        "LD_LIBRARY_PATH", "PATH",
                                 "RANKMUX_DIR", "TMPDIR",          "XDG_CACHE_HOME"};
  constexpr std::array kOfDrivers = {"AMD_",    "CUDA_", "GPU_",  "HIP_", "HSA_",
                                     "NVIDIA_", "OCL_",  "POCL_", "ROC",  "ZE_"};
  return std::ranges::any_of(kNames, is) || std::ranges::any_of(node::kJobVariables, is) ||
         std::ranges::any_of(kOfDrivers, begins);
}

void KeepOnlyDaemonVariables() {
  Words unwanted;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!DaemonNeeds(name)) unwanted.push_back(name);
  }
  for (const std::string& name : unwanted) unsetenv(name.c_str());
}

// A daemon serves all ranks, so it must inherit no session, descriptor or CPU mask from the one
// that starts it. For example, a pipe that it held open would keep mpirun waiting.
void DetachFromRank(const CapturedOutput& log) {
  setsid();
  KeepOnlyDaemonVariables();
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  log.Replace(STDOUT_FILENO);
  log.Replace(STDERR_FILENO);
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  // The kernel narrows this to the job's cpuset.
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

}  // namespace

ChildDaemon::ChildDaemon(const std::string& backend) : backend_(backend) {
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start rankmuxd");
  }
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor daemons_end(ends[1]);
  Start({"--list-devices"}, daemons_end.get());
}

ChildDaemon::ChildDaemon(const std::string& backend, const std::string& device_id)
    : backend_(backend) {
  Start({"--device=" + device_id});
}

void ChildDaemon::Start(const Words& flags, int output) {
  Words command = {Installed("bin/rankmuxd"),
                   "--until-unused",
                   "--log-level",
                   "warn",
                   "--backend",
                   backend_,
                   report_.flag()};
  command.insert(command.end(), flags.begin(), flags.end());
  pid_ = Spawn(command, [&] {
    DetachFromRank(log_);
    report_.KeepOpen();
    if (output >= 0) dup2(output, STDOUT_FILENO);
  });
}

nlohmann::json ChildDaemon::ReadSurvey() {
  std::string text;
  std::array<char, 4096> part;
  for (ssize_t size = 0; (size = read(socket_.get(), part.data(), part.size())) > 0;)
    text.append(part.data(), size);
  if (!text.empty()) {
    nlohmann::json survey = nlohmann::json::parse(text);
    backend_ = survey["backend"];
    return survey;
  }
  waitpid(std::exchange(pid_, 0), nullptr, 0);
  throw std::runtime_error(report_.CauseOfFailure(log_.Read()));
}

void ChildDaemon::ServeFirstDevice() { send(socket_.get(), "y", 1, MSG_NOSIGNAL); }

void ChildDaemon::KeepAlive(const std::string& device_id, const std::string& directory) {
  device_id_ = device_id;
  restart_lock_ = node::DeviceDirectory::HoldRestartLock(directory);
}

bool ChildDaemon::IsRunning() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) == 0) return pid_ != 0;
  pid_ = 0;
  if (WIFSIGNALED(status)) {
    const int left = restart_lock_.valid() ? wire::kRestarts - restarts_ : 0;
    PrintError(absl::StrFormat("the daemon has died: %s; %d of %d restarts are left",
                               strsignal(WTERMSIG(status)), left, wire::kRestarts));
    if (left > 0) Start({"--device=" + device_id_, "--restarted=" + std::to_string(++restarts_)});
  } else if (status != 0) {
    PrintError("the daemon has failed: " + report_.CauseOfFailure(log_.Read()));
    has_failed_ = true;
  }
  if (pid_ == 0) restart_lock_ = FileDescriptor();
  return pid_ != 0;
}

void ChildDaemon::PrintRestarts() const {
  if (has_failed_) return;
  for (const std::string& cause : report_.Read().device_losses)
    PrintError("the daemon was restarted: " + cause);
}

}  // namespace rankmux::tools
