// Runs a command with daemons at hand. It works the same around mpirun and once for each rank: the
// launchers of a node find each other through the job's directory, and know nothing of MPI.

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <list>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "proto/device_list.h"
#include "tools/capture/capture.h"
#include "tools/launch.h"
#include "tools/output.h"
#include "tools/run_ledger.h"
#include "tools/verbs.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;
using Notice = wire::Ledger::Notice;

// What schedulers and users send to a job, and SIGCHLD. From here on they wait to be taken. A
// message that nobody reads must not end the launcher, so SIGPIPE waits for ever.
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    sigaddset(&signals, signal);
  }
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGPIPE);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  return signals;
}

std::string PrepareRecording(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw BadInput("--record " + folder + ": " + error.message());
  return fs::absolute(folder);
}

class Launcher {
 public:
  explicit Launcher(const Options& options) : options_(options) {}

  // Returns the command's status, as waitpid gives it.
  int Run() {
    wire::BeginDeviceList(ledger_.file());
    // If nothing that the search finds can be an error, CP2K starts up meanwhile.
    const bool overlaps =
        options_.cp2k && !options_.strict && options_.daemon.backend == "auto" && MayHaveGpu();
    if (!overlaps) wire::EndDeviceList(ledger_.file(), LeaseDevices());
    const pid_t command = Spawn(options_.command, [&] { PrepareCommand(); });
    if (overlaps) LeaseDevicesOrGoWithout();

    int status = Supervise(command);
    if (preloads_ && ledger_.counts().cp2k_ranks == 0 && status == 0) status = NotInterposed();
    ledger_.Leave();
    for (Lease& lease : leases_) lease.End();
    if (status == 0) OutliveDaemons();
    for (const OwnDaemon& daemon : daemons_) daemon.ReportFaults();
    return status;
  }

 private:
  std::vector<wire::ListedDevice> LeaseDevices() {
    OwnDaemon& surveyor = daemons_.emplace_back(options_.daemon.backend);
    const absl::Cleanup dismiss = [&] { surveyor.Dismiss(); };
    const nlohmann::json survey = surveyor.ReadSurvey();
    if (const std::string reason = survey["why_no_gpu"]; options_.cp2k && !reason.empty()) {
      GoWithout("there is no GPU (" + reason + ")");
      return {};
    }
    std::vector<wire::ListedDevice> devices;
    for (const nlohmann::json& device : survey["devices"]) {
      leases_.emplace_back(device["id"], [&]() -> OwnDaemon& {
        if (!devices.empty()) return daemons_.emplace_back(survey["backend"], device["id"]);
        surveyor.ServeFirstDevice();
        return surveyor;
      });
      devices.push_back({getpid(), device["id"], device["name"]});
    }
    return devices;
  }

  void LeaseDevicesOrGoWithout() {
    try {
      wire::EndDeviceList(ledger_.file(), LeaseDevices());
    } catch (const std::exception& error) {
      GoWithout(error.what());
      wire::EndDeviceList(ledger_.file(), {});
    }
  }

  void GoWithout(const std::string& cause) {
    if (options_.strict) throw std::runtime_error(cause + "; stopping, as --strict is set");
    preloads_ = !options_.record.empty();
    // A shim that has been loaded need not say it again.
    if (ledger_.counts().IsFirst(Notice::kNoDaemon)) {
      Complain(cause + ", so CP2K is left alone; --backend cpu would serve it anyway");
    }
  }

  void PrepareCommand() const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Launchers such as mpirun may give the ranks another TMPDIR.
    setenv("RANKMUX_DIR", fs::absolute(wire::JobDirectory()).c_str(), 1);
    setenv(wire::kLauncherVariable, std::to_string(getppid()).c_str(), 1);
    setenv(wire::Ledger::kVariable, fs::absolute(ledger_.file().path()).c_str(), 1);
    if (options_.strict) setenv("RANKMUX_STRICT", "1", 1);
    if (!options_.record.empty()) setenv("RANKMUX_RECORD", options_.record.c_str(), 1);
    if (options_.dbm != "auto") setenv("RANKMUX_DBM", options_.dbm.c_str(), 1);
    if (preloads_) PreloadShim();
  }

  int Supervise(pid_t command) {
    int status = 0;
    while (waitpid(command, &status, WNOHANG) == 0) {
      siginfo_t signal = {};
      if (sigwaitinfo(&signals_, &signal) < 0) continue;
      // A terminal sends its signals to the command as well.
      const bool from_terminal =
          signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
      if (signal.si_signo == SIGCHLD) {
        for (OwnDaemon& daemon : daemons_) daemon.IsRunning();
      } else if (!from_terminal) {
        kill(command, signal.si_signo);
      }
    }
    return status;
  }

  int NotInterposed() {
    if (ledger_.counts().IsFirst(Notice::kNotInterposed)) {
      Complain(
          "warning: no CP2K on this node called the shim. A static build, such as Debian's, cannot "
          "be interposed; `rankmux doctor --cp2k PATH` tells");
    }
    return options_.strict ? W_EXITCODE(1, 0) : 0;
  }

  // Slurm kills what a finished task leaves behind, and other ranks may still need the daemons.
  void OutliveDaemons() {
    constexpr timespec kInterval = {.tv_nsec = 5'000'000};
    while (std::ranges::any_of(leases_, &Lease::OwnsLiveDaemon)) {
      const int signal = sigtimedwait(&signals_, nullptr, &kInterval);
      if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT) return;
    }
  }

  const Options& options_;
  const sigset_t signals_ = BlockSignals();
  bool preloads_ = options_.cp2k;
  RunLedger ledger_;
  std::list<OwnDaemon> daemons_;
  std::list<Lease> leases_;
};

// So that whoever started this process sees what ended the command.
void DieOf(int signal) {
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
}

}  // namespace

int Run(const Options& given) {
  Options options = given;
  if (options.command.empty())
    throw BadInput("run needs a command: rankmux run [FLAG...] -- COMMAND");
  if (!options.record.empty()) options.record = PrepareRecording(options.record);
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, no child could be waited for.

  std::optional<Launcher> launcher;
  try {
    launcher.emplace(options);
  } catch (const std::runtime_error& error) {
    if (!options.cp2k || options.strict) throw;
    Complain(std::string(error.what()) + "; CP2K is left alone");
    Become(options.command);
  }
  const int status = launcher->Run();
  launcher.reset();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  DieOf(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

}  // namespace rankmux::tools
