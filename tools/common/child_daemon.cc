#include "tools/common/child_daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/system_limits.h"
#include "node/job_directory.h"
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
// that starts it. For example, a pipe that it held open would keep mpirun waiting. It does inherit
// that all signals are blocked, until it has said which of them it ignores.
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
  AllowAllCpus();
}

}  // namespace

void AllowAllCpus() {
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, &all);
}

Words DaemonEnvironment() {
  Words entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (DaemonNeeds({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  std::ranges::sort(entries);
  return entries;
}

ChildDaemon::ChildDaemon(const std::string& backend) {
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start rankmuxd");
  }
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor daemons_end(ends[1]);
  Start(backend, {"--list-devices"}, daemons_end.get());
}

ChildDaemon::ChildDaemon(const std::string& backend, const std::string& device_id, int restarts) {
  Start(backend, {"--device=" + device_id, "--restarted=" + std::to_string(restarts)});
}

void ChildDaemon::Start(const std::string& backend, const Words& flags, int output) {
  Words command = {Installed("bin/rankmuxd"),
                   "--until-unused",
                   "--log-level",
                   "warn",
                   "--backend",
                   backend,
                   report_.flag()};
  command.insert(command.end(), flags.begin(), flags.end());
  pid_ = Spawn(command, [&] {
    DetachFromRank(log_);
    report_.KeepOpen();
    if (output >= 0) dup2(output, STDOUT_FILENO);
  });
}

nlohmann::json ChildDaemon::ReadSurvey() {
  const auto failure = [](const std::string& error, bool has_no_device = false) {
    return nlohmann::json{{"error", error}, {"has_no_device", has_no_device}};
  };
  std::string text;
  std::array<char, 4096> part;
  for (ssize_t size = 1, seconds = 0; size > 0;) {
    if (pollfd readable = {socket_.get(), POLLIN}; poll(&readable, 1, 1000) > 0) {
      size = read(socket_.get(), part.data(), part.size());
      text.append(part.data(), std::max<ssize_t>(size, 0));
    } else if (++seconds == kSurveySeconds) {
      kill(pid_, SIGKILL);
      return failure(
          absl::StrFormat("the driver has not listed its devices within %d s", kSurveySeconds));
    }
  }
  if (!text.empty()) return nlohmann::json::parse(text);
  Dismiss();
  waitpid(std::exchange(pid_, 0), &status_, 0);
  if (const auto error = report_.Read().last_error) return failure(*error, true);
  return failure("the daemon cannot start: " + CauseOfEnd());
}

void ChildDaemon::ServeFirstDevice() { send(socket_.get(), "y", 1, MSG_NOSIGNAL); }

bool ChildDaemon::IsRunning() {
  if (pid_ != 0 && waitpid(pid_, &status_, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0;
}

std::string ChildDaemon::CauseOfEnd() const {
  std::string cause =
      WIFSIGNALED(status_) ? strsignal(WTERMSIG(status_)) : report_.CauseOfFailure(log_.Read());
  if (absl::StrContains(cause, "ulimit")) return cause;
  const bool is_killed = WIFSIGNALED(status_) && WTERMSIG(status_) == SIGKILL;
  return cause + (is_killed ? ", which is also what a limit on the job's memory does"
                            : LimitsBehind(ENOMEM));
}

bool ChildDaemon::WasKilled() const {
  return WIFSIGNALED(status_) && (WTERMSIG(status_) == SIGKILL || report_.Read().has_started);
}

void ChildDaemon::Continue() const {
  if (pid_ != 0) kill(pid_, SIGCONT);
}

void ChildDaemon::PrintRestarts() const {
  for (const std::string& cause : report_.Read().device_losses)
    PrintError("the daemon was restarted: " + cause);
}

}  // namespace rankmux::tools
