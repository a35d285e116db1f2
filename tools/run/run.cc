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
#include "node/device_list.h"
#include "node/job_directory.h"
#include "node/run_counters.h"
#include "proto/wire.h"
#include "tools/common/bad_input.h"
#include "tools/common/output.h"
#include "tools/common/preload.h"
#include "tools/common/verb.h"
#include "tools/run/child_daemon.h"
#include "tools/run/device_lease.h"
#include "tools/run/summary.h"

namespace rankmux::tools {
namespace {

struct Options {
  Words command;
  std::string backend = "auto";
  bool cp2k = false;
  std::string dbm = "auto";
  bool strict = false;
  std::string record;
};

void AddFlags(CLI::App& verb, Options& options) {
  verb.usage("rankmux run [OPTIONS] -- COMMAND [ARGUMENT...]");
  verb.add_option("--backend", options.backend, "With --cp2k, auto takes a GPU or nothing")
      ->check(CLI::IsMember(wire::kBackends));
  CLI::Option* cp2k =
      verb.add_flag("--cp2k", options.cp2k, "Take over the grid work and DBM of CP2K");
  verb.add_option("--dbm", options.dbm, "Which block multiplications; auto takes those that gain")
      ->check(CLI::IsMember({"auto", "all", "none"}))
      ->needs(cp2k);
  verb.add_flag("--strict", options.strict, "Fail where CP2K would do that work itself")
      ->needs(cp2k);
  verb.add_option("--record", options.record, "Write captures of CP2K's calls")
      ->type_name("DIR")
      ->needs(cp2k);
}

namespace fs = std::filesystem;
using Warning = node::RunCounters::Warning;

// Blocks the signals that schedulers and users send to a job, and SIGCHLD, and returns them for
// sigwait. SIGPIPE is blocked too and never taken, so that a message that nobody reads does not end
// the launcher.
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

// A guess that does not start the driver.
bool MayHaveGpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr ? *visible != '\0'
                            : access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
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
    node::BeginDeviceList(summary_.file());
    // The search for devices is slow. If no outcome of it can stop the run, CP2K starts meanwhile.
    const bool overlaps =
        options_.cp2k && !options_.strict && options_.backend == "auto" && MayHaveGpu();
    if (!overlaps) node::EndDeviceList(summary_.file(), LeaseDevices());
    const pid_t command = Spawn(options_.command, [&] { PrepareCommand(); });
    if (overlaps) LeaseDevicesOrGoWithout();

    int status = Supervise(command);
    if (preloads_ && summary_.counts().cp2k_ranks == 0 && status == 0) status = WarnNotInterposed();
    summary_.Leave();
    for (DeviceLease& lease : leases_) lease.End();
    if (status == 0) WaitForDaemons();
    for (const ChildDaemon& daemon : daemons_) daemon.PrintRestarts();
    return status;
  }

 private:
  std::vector<node::ListedDevice> LeaseDevices() {
    ChildDaemon& surveyor = daemons_.emplace_back(options_.backend);
    const absl::Cleanup dismiss = [&] { surveyor.Dismiss(); };
    const nlohmann::json survey = surveyor.ReadSurvey();
    if (const std::string reason = survey["why_no_gpu"]; options_.cp2k && !reason.empty()) {
      GoWithout("there is no GPU (" + reason + ")");
      return {};
    }
    std::vector<node::ListedDevice> devices;
    for (const nlohmann::json& device : survey["devices"]) {
      leases_.emplace_back(device["id"], device["is_gpu"], [&]() -> ChildDaemon& {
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
      node::EndDeviceList(summary_.file(), LeaseDevices());
    } catch (const std::exception& error) {
      GoWithout(error.what());
      node::EndDeviceList(summary_.file(), {});
    }
  }

  // Lets the command run with no daemon, unless --strict is set.
  void GoWithout(const std::string& cause) {
    if (options_.strict) throw std::runtime_error(cause + "; stopping, as --strict is set");
    preloads_ = !options_.record.empty();
    // This also keeps a shim that is already loaded from warning of the missing daemon.
    if (summary_.counts().IsFirst(Warning::kNoDaemon)) {
      PrintError(cause + ", so CP2K is left alone; --backend cpu would serve it anyway");
    }
  }

  void PrepareCommand() const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // Launchers such as mpirun may give the ranks another TMPDIR.
    setenv("RANKMUX_DIR", fs::absolute(node::JobDirectory()).c_str(), 1);
    setenv(node::kLauncherVariable, std::to_string(getppid()).c_str(), 1);
    setenv(node::RunCounters::kVariable, fs::absolute(summary_.file().path()).c_str(), 1);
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
        for (ChildDaemon& daemon : daemons_) daemon.IsRunning();
      } else if (!from_terminal) {
        kill(command, signal.si_signo);
      }
    }
    return status;
  }

  int WarnNotInterposed() {
    if (summary_.counts().IsFirst(Warning::kNotInterposed)) {
      PrintError(
          "warning: no CP2K on this node called the shim. A static build, such as Debian's, cannot "
          "be interposed; `rankmux doctor --cp2k PATH` tells");
    }
    return options_.strict ? W_EXITCODE(1, 0) : 0;
  }

  // Slurm kills what a finished task leaves behind, and other ranks may still need the daemons.
  void WaitForDaemons() {
    constexpr timespec kInterval = {.tv_nsec = 5'000'000};
    while (std::ranges::any_of(leases_, &DeviceLease::OwnsLiveDaemon)) {
      const int signal = sigtimedwait(&signals_, nullptr, &kInterval);
      if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT) return;
    }
  }

  const Options& options_;
  const sigset_t signals_ = BlockSignals();
  bool preloads_ = options_.cp2k;
  RunSummary summary_;
  std::list<ChildDaemon> daemons_;
  std::list<DeviceLease> leases_;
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
    PrintError(std::string(error.what()) + "; CP2K is left alone");
    Exec(options.command);
  }
  const int status = launcher->Run();
  launcher.reset();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  DieOf(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

const VerbRegistration kVerb("run", {"Run the command that follows -- with a daemon at hand",
                                     AddFlags, Run});

}  // namespace
}  // namespace rankmux::tools
