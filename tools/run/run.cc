// Runs a command with daemons at hand. It works the same around mpirun and once for each rank: the
// launchers of a node find each other through the job's directory, and know nothing of MPI.
//
// Whatever fails here, the command runs, unless --strict is set.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <list>
#include <memory>
#include <optional>

#include "absl/strings/str_join.h"
#include "base/file_descriptor.h"
#include "base/system_limits.h"
#include "node/device_list.h"
#include "node/job_directory.h"
#include "node/leftovers.h"
#include "tools/common/headroom.h"
#include "tools/common/output.h"
#include "tools/common/preload.h"
#include "tools/common/run_id.h"
#include "tools/common/shared_survey.h"
#include "tools/run/cp2k_command.h"
#include "tools/run/device_lease.h"
#include "tools/run/options.h"
#include "tools/run/run_files.h"
#include "tools/run/signal_relay.h"
#include "tools/run/summary.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Warning = node::RunCounters::Warning;

constexpr int kFailure = W_EXITCODE(1, 0);

// Ends the run before its command has started.
class Refusal : public std::runtime_error {
  using runtime_error::runtime_error;
};

void RefuseIfStrict(const RunOptions& options, const std::string& cause) {
  if (options.strict) throw Refusal(cause + "; stopping, as --strict is set");
}

std::string Consequence(const RunOptions& options) {
  return options.cp2k ? ", so CP2K is left alone" : ", so the command runs without a daemon";
}

// A guess that does not start the driver.
bool MayHaveGpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr ? *visible != '\0'
                            : access("/dev/nvidiactl", F_OK) == 0 || access("/dev/kfd", F_OK) == 0;
}

void TellShim(const RunOptions& options) {
  if (options.all_ranks) setenv(node::kAllRanksVariable, "1", 1);
  if (options.try_release) setenv(node::kTryReleaseVariable, "1", 1);
  if (options.strict) setenv(node::kStrictVariable, "1", 1);
  if (options.verify) setenv(node::kVerifyVariable, "1", 1);
  if (!options.record.empty()) setenv(node::kRecordVariable, options.record.c_str(), 1);
  for (size_t kind = 0; kind < options.modes.size(); ++kind) {
    const std::string& mode = options.modes[kind];
    if (!mode.empty())
      setenv(node::ModeVariable(static_cast<node::Kind>(kind)).c_str(), mode.c_str(), 1);
  }
}

class Launcher {
 public:
  Launcher(const RunOptions& options, SignalRelay& signals)
      : options_(options), signals_(signals) {}

  // Throws if the command has not been started.
  void Start() {
    if (lacks_flag_ && run_.counts().IsFirst(Warning::kLacksFlag))
      PrintError(
          "hint: this command looks like CP2K, which is served only with `rankmux run --cp2k`");
    if (options_.cp2k) WarnOfStaticBuild();
    node::BeginDeviceList(run_.file());

    // The search for devices is slow. If no outcome of it can stop the run, CP2K starts meanwhile.
    const bool overlaps =
        options_.cp2k && !options_.strict && options_.backend == "auto" && MayHaveGpu();
    if (!overlaps) ListDevices();
    signals_.StartWitness();
    command_ = Spawn(options_.command, [&, launcher = getpid()] { PrepareCommand(launcher); });
    LetGoOfStreams();
    if (overlaps) ListDevices();
  }

  // Returns the command's status, as waitpid gives it.
  int Finish() {
    std::optional<int> ended;
    while (!(ended = signals_.Relay(command_, 100ms))) Tend();
    signals_.EndWitness();

    int status = *ended;
    if (status == 0 && options_.cp2k && run_.counts().cp2k_ranks == 0) status = WarnNotInterposed();
    run_.Leave([&] {
      if (!Summarize() && status == 0) status = kFailure;
    });
    if (status == 0) StayForOtherRanks();
    EndLeases();
    return status;
  }

 private:
  void WarnOfStaticBuild() {
    const std::optional<std::string> program = FindFullyStaticCp2k(options_.command);
    if (!program) return;
    const std::string cause = *program + " is a static build, which cannot be interposed";
    RefuseIfStrict(options_, cause);
    if (run_.counts().IsFirst(Warning::kNotInterposed))
      PrintError(cause + Consequence(options_) + "; `rankmux doctor --cp2k PATH` tells what to do");
  }

  void ListDevices() {
    std::vector<node::ListedDevice> devices;
    try {
      LeaseDevices(devices);
    } catch (const Refusal&) {
      throw;
    } catch (const std::exception& error) {
      if (devices.empty() || options_.strict) GoWithout(CauseOf(error));
    }
    if (surveyor_ != nullptr) surveyor_->Dismiss();
    if (shared_survey_) shared_survey_->EndTurn();
    try {
      node::EndDeviceList(run_.file(), devices);
    } catch (const std::exception& error) {
      GoWithout(CauseOf(error));
    }
  }

  nlohmann::json Survey() {
    if (const auto& earlier = shared_survey_.emplace(options_.backend).earlier()) return *earlier;
    surveyor_ = std::make_unique<ChildDaemon>(options_.backend);
    nlohmann::json survey = surveyor_->ReadSurvey();
    shared_survey_->Publish(survey);
    return survey;
  }

  void LeaseDevices(std::vector<node::ListedDevice>& devices) {
    const nlohmann::json survey = Survey();
    if (const std::string error = survey.value("error", ""); !error.empty()) {
      if (survey["has_no_device"] && !options_.cp2k && options_.backend != "auto")
        throw Refusal(error);
      return GoWithout(error);
    }
    passed_over_ = survey["passed_over"];
    if (!passed_over_.empty() && run_.counts().IsFirst(Warning::kPassedOver))
      PrintError("warning: " + passed_over_);
    if (const std::string reason = survey["why_no_gpu"]; options_.cp2k && !reason.empty()) {
      run_.kinds().has_no_gpu = true;
      return GoWithout("there is no GPU (" + reason + ")", "; --backend cpu would serve it anyway");
    }
    for (const nlohmann::json& device : survey["devices"]) {
      std::unique_ptr<ChildDaemon> none;  // The surveyor can serve only the first.
      leases_.emplace_back(DeviceLease::Device{survey["backend"], device["id"], device["is_gpu"]},
                           run_, devices.empty() ? surveyor_ : none);
      devices.push_back({getpid(), device["id"], device["name"], device["cpus"]});
      device_ids_.push_back(device["id"]);
    }
  }

  void GoWithout(const std::string& cause, const char* remedy = "") {
    RefuseIfStrict(options_, cause);
    has_no_daemon_ = true;
    // This also keeps a shim that is already loaded from warning of the missing daemon.
    if (run_.counts().IsFirst(Warning::kNoDaemon))
      PrintError(cause + Consequence(options_) + remedy);
  }

  void PrepareCommand(pid_t launcher) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) raise(SIGKILL);

    // Launchers such as mpirun may give the ranks another TMPDIR.
    setenv("RANKMUX_DIR", fs::absolute(run_.file().directory()).c_str(), 1);
    setenv(node::kLauncherVariable, std::to_string(launcher).c_str(), 1);
    setenv(node::RunCounters::kVariable, fs::absolute(run_.file().path()).c_str(), 1);
    setenv(node::kListedDevicesVariable, absl::StrJoin(device_ids_, ",").c_str(), 1);
    TellShim(options_);
    // Without a daemon the shim only counts the calls.
    has_no_daemon_ ? setenv(node::kNoDaemonVariable, "1", 1) : unsetenv(node::kNoDaemonVariable);
    if (options_.cp2k) shim_.Apply();
    signals_.Restore();
  }

  // So that the other end of a pipe notices when the command closes it.
  void LetGoOfStreams() const {
    const FileDescriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
    dup2(null.get(), STDIN_FILENO);
    if (options_.summary.empty()) dup2(null.get(), STDOUT_FILENO);  // That may be /dev/stdout.
  }

  void Tend() {
    if (surveyor_ != nullptr && !surveyor_->IsRunning()) surveyor_.reset();
    for (DeviceLease& lease : leases_) lease.Tend();
  }

  int WarnNotInterposed() {
    if (!has_no_daemon_ && run_.counts().IsFirst(Warning::kNotInterposed)) {
      PrintError(
          "warning: no CP2K on this node called the shim. Either none ran here, or it cannot be "
          "interposed; `rankmux doctor --cp2k PATH` tells");
    }
    return options_.strict ? kFailure : 0;
  }

  // False if the file could not be written, or if --verify has found a wrong result.
  bool Summarize() const {
    Summary summary = {run_.counts(), run_.kinds(), node::ReadDeviceLists(run_.file().file())};
    if (run_.counts().cp2k_ranks == 0 && run_.counts().served == 0) {
      if (options_.cp2k) summary.left_alone = "no CP2K called the shim";
      if (lacks_flag_) summary.left_alone = "--cp2k was not given";
    }
    summary.passed_over = passed_over_;
    summary.verified = options_.verify;
    summary.has_all_ranks = options_.all_ranks;
    summary.Print();
    return (options_.summary.empty() || summary.Write(options_.summary)) &&
           !summary.HasWrongResults();
  }

  // Slurm kills what a finished task leaves behind.
  void StayForOtherRanks() {
    while (std::ranges::any_of(leases_, &DeviceLease::OwnsDaemon) && run_.HasOtherLaunchers()) {
      if (SignalRelay::IsAskedToEnd(5ms)) return;
      Tend();
    }
  }

  // Waits a moment for the daemons that nobody needs any more, so that nothing is left of the run.
  // One that has clients without a launcher stays for those.
  void EndLeases() {
    for (DeviceLease& lease : leases_) lease.End();
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    while (std::ranges::any_of(leases_, &DeviceLease::IsDaemonStopping) &&
           std::chrono::steady_clock::now() < deadline) {
      if (SignalRelay::IsAskedToEnd(2ms)) return;
    }
  }

  const RunOptions& options_;
  SignalRelay& signals_;
  const bool lacks_flag_ = !options_.cp2k && LooksLikeCp2k(options_.command);
  const ShimPreload shim_;
  RunFiles run_;
  std::unique_ptr<ChildDaemon> surveyor_;  // Until a lease takes it, or it has ended.
  std::optional<SharedSurvey> shared_survey_;
  std::list<DeviceLease> leases_;
  Words device_ids_;
  std::string passed_over_;
  bool has_no_daemon_ = false;
  pid_t command_ = 0;
};

// Replaces this process by the command, so that rankmux takes no process or descriptor from the
// job. The summary therefore has to come first.
[[noreturn]] void StepAside(const RunOptions& options, const SignalRelay& signals,
                            const std::string& cause) {
  RefuseIfStrict(options, cause);
  if (IsFirstTaskOnNode()) {
    PrintError(cause + Consequence(options));
    const node::RunCounters no_counts = {};
    const node::KindCounters no_kinds = {};
    const Summary summary = {no_counts, no_kinds, {}, cause, options.verify};
    summary.Print();
    if (!options.summary.empty()) summary.Write(options.summary);
  }

  // Other nodes count on this rank to join their exchanges.
  std::optional<ShimPreload> shim;
  if (options.all_ranks) {
    TellShim(options);
    setenv(node::kNoDaemonVariable, "1", 1);
    shim.emplace().ApplyToThisProcess();
  }
  SignalRelay::DropOwnSignals();
  signals.Restore();
  Exec(options.command);
}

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

// If the command is to lack a standard stream, no file of the launcher may take its number.
void FillClosedStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

int Run(const RunOptions& given) {
  const RunOptions options = Completed(given);
  SignalRelay signals;
  FillClosedStreams();
  if (const auto lack = options.cp2k ? LackOfHeadroom() : std::nullopt)
    StepAside(options, signals, *lack);

  node::RemoveLeftovers();
  std::optional<Launcher> launcher;
  try {
    launcher.emplace(options, signals).Start();
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception& error) {
    signals.EndWitness();
    launcher.reset();
    StepAside(options, signals, CauseOf(error));
  }
  const int status = launcher->Finish();
  launcher.reset();
  node::RemoveLeftovers();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  DieOf(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

const VerbRegistration kVerb("run", {"Run the command that follows -- with a daemon at hand",
                                     AddRunFlags, Run});

}  // namespace
}  // namespace rankmux::tools
