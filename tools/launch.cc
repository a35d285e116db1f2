#include "tools/launch.h"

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

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "proto/wire.h"
#include "tools/output.h"

namespace rankmux::tools {
namespace {

// All else, such as preloads and what tells MPI who a rank is, stays with the rank.
bool DaemonNeeds(std::string_view name) {
  const auto is = [&](const char* other) { return name == other; };
  const auto begins = [&](const char* prefix) { return name.starts_with(prefix); };
  constexpr std::array kNames = {"HOME",        "LD_LIBRARY_PATH", "PATH",
                                 "RANKMUX_DIR", "TMPDIR",          "XDG_CACHE_HOME"};
  constexpr std::array kOfDrivers = {"AMD_",    "CUDA_", "GPU_",  "HIP_", "HSA_",
                                     "NVIDIA_", "OCL_",  "POCL_", "ROC",  "ZE_"};
  return std::ranges::any_of(kNames, is) || std::ranges::any_of(wire::kJobVariables, is) ||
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

// A daemon serves all ranks, so it takes nothing from the one that starts it. A pipe that it held
// would keep mpirun waiting.
void DetachFromRank(const Transcript& log) {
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

Words DaemonCommand(const std::string& backend, Words flags) {
  flags.insert(flags.begin(), {Installed("bin/rankmuxd"), "--until-unused", "--log-level", "warn",
                               "--backend", backend});
  return flags;
}

bool Listens(const std::string& directory) {
  return wire::Connect(directory, wire::kShmSocket, SOCK_SEQPACKET | SOCK_NONBLOCK).valid() ||
         errno == EAGAIN;
}

void Prepend(const char* variable, const std::string& entry) {
  const auto rest = wire::Variable(variable);
  setenv(variable, (rest ? entry + ":" + *rest : entry).c_str(), 1);
}

}  // namespace

OwnDaemon::OwnDaemon(const std::string& backend) {
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start rankmuxd");
  }
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor daemons_end(ends[1]);
  pid_ = Spawn(DaemonCommand(backend, {"--list-devices"}), [&] {
    DetachFromRank(log_);
    dup2(daemons_end.get(), STDOUT_FILENO);
  });
}

OwnDaemon::OwnDaemon(const std::string& backend, const std::string& device_id) : backend_(backend) {
  Start({"--device=" + device_id});
}

void OwnDaemon::Start(const Words& flags) {
  pid_ = Spawn(DaemonCommand(backend_, flags), [&] { DetachFromRank(log_); });
}

nlohmann::json OwnDaemon::ReadSurvey() {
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
  throw std::runtime_error(CauseIn(log_.Read()));
}

void OwnDaemon::ServeFirstDevice() { send(socket_.get(), "y", 1, MSG_NOSIGNAL); }

void OwnDaemon::KeepAlive(const std::string& device_id, const std::string& directory) {
  device_id_ = device_id;
  promise_ = wire::DeviceDirectory::PromiseRestart(directory);
}

bool OwnDaemon::IsRunning() {
  int status = 0;
  if (pid_ == 0 || waitpid(pid_, &status, WNOHANG) == 0) return pid_ != 0;
  pid_ = 0;
  if (WIFSIGNALED(status)) {
    const int left = promise_.valid() ? wire::kRestarts - restarts_ : 0;
    Complain(absl::StrFormat("the daemon has died: %s; %d of %d restarts are left",
                             strsignal(WTERMSIG(status)), left, wire::kRestarts));
    if (left > 0) Start({"--device=" + device_id_, "--restarted=" + std::to_string(++restarts_)});
  } else if (status != 0) {
    Complain("the daemon has failed: " + CauseIn(log_.Read()));
    has_failed_ = true;
  }
  if (pid_ == 0) promise_ = FileDescriptor();
  return pid_ != 0;
}

void OwnDaemon::ReportFaults() const {
  const std::string log = has_failed_ ? "" : log_.Read();
  for (const std::string_view line : absl::StrSplit(log, '\n')) {
    if (absl::StrContains(line, "[critical]"))
      Complain("the daemon was restarted: " + CauseIn(line));
  }
}

std::string CauseIn(std::string_view log) {
  log = absl::StripAsciiWhitespace(log);
  log.remove_prefix(log.rfind('\n') + 1);
  for (size_t end = 0; log.starts_with('[') && (end = log.find("] ")) != log.npos;)
    log.remove_prefix(end + 2);
  return std::string(log.empty() ? "rankmuxd was killed" : log);
}

bool MayHaveGpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr ? *visible != '\0'
                            : access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
}

void PreloadShim() {
  const std::filesystem::path shim = Installed("lib/librankmux_cp2k.so");
  if (!absl::StrContains(shim.string(), ' ')) return Prepend("LD_PRELOAD", shim);
  // LD_PRELOAD is split at spaces.
  Prepend("LD_LIBRARY_PATH", shim.parent_path());
  Prepend("LD_PRELOAD", shim.filename());
}

Lease::Lease(const std::string& device_id, const std::function<OwnDaemon&()>& start)
    : directory_(std::in_place, device_id), is_gpu_(absl::ascii_isupper(device_id.front())) {
  directory_->Lease();
  directory_->OneAtATime([&] {
    if (Listens(path_)) return;
    daemon_ = &start();
    daemon_->KeepAlive(device_id, path_);
    while (!Listens(path_) && daemon_->IsRunning()) usleep(1000);
  });
}

bool Lease::OwnsLiveDaemon() const {
  return daemon_ != nullptr && daemon_->IsRunning() &&
         (!is_gpu_ || access(path_.c_str(), F_OK) == 0);
}

}  // namespace rankmux::tools
