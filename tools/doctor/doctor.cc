// Says what this node offers, and gives a remedy for each thing that is wrong.

#include <sys/resource.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/system_limits.h"
#include "client/cp2k/releases.h"
#include "nlohmann/json.hpp"
#include "node/device_directory.h"
#include "node/job_directory.h"
#include "node/lock_file.h"
#include "node/shared_counters.h"
#include "node/sockets.h"
#include "proto/wire.h"
#include "tools/common/bad_input.h"
#include "tools/common/headroom.h"
#include "tools/common/output.h"
#include "tools/common/preload.h"
#include "tools/common/report_file.h"
#include "tools/common/verb.h"

namespace rankmux::tools {
namespace {

struct Options {
  std::string cp2k_program;
  std::string backend = "auto";
  bool self_test = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  verb.add_option("--cp2k", options.cp2k_program, "Also check whether this CP2K can be served")
      ->type_name("PATH");
  verb.add_option("--backend", options.backend, "The one whose devices are shown")
      ->check(CLI::IsMember(wire::kBackends));
  verb.add_flag("--self-test", options.self_test, "Also check each device against the reference");
}

// Data-centre GPUs have a ratio of 2, and the others 32 or 64.
constexpr int kWeakFp64 = 8;
constexpr rlim_t kLeastMemlock = rlim_t{1} << 30;
constexpr rlim_t kFileSizeForReports = 64 << 10;  // Other programs' output is taken in files.
constexpr rlim_t kLeastFileSize = rlim_t{1} << 32;
constexpr size_t kProbeBytes = 4096;  // About what each file of a run's counters takes.
constexpr int kSurveySeconds = 120;
constexpr int kSelfTestSeconds = 600;  // OpenCL may have to compile all kernels.

class Report {
 public:
  static void Fine(const std::string& fact) { Line("ok", fact); }
  static void Warn(const std::string& fact, const std::string& remedy) {
    Line("warning", fact);
    Line("", "remedy: " + remedy);
  }
  void Fail(const std::string& fact, const std::string& remedy) {
    failed_ = true;
    Line("problem", fact);
    Line("", "remedy: " + remedy);
  }

  bool failed() const { return failed_; }

 private:
  static void Line(const char* verdict, const std::string& text) {
    absl::PrintF("%-8s %s\n", verdict, Printable(text));
  }

  bool failed_ = false;
};

Words LinesWith(const std::string& text, std::initializer_list<std::string_view> parts) {
  Words lines;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (std::ranges::all_of(parts, [&](auto part) { return absl::StrContains(line, part); })) {
      lines.emplace_back(absl::StripAsciiWhitespace(line));
    }
  }
  return lines;
}

void CheckHolders(const nlohmann::json& gpu, Report& report) {
  const std::string id = gpu["id"];
  const Finished query = RunToEnd(
      {"nvidia-smi", "--query-compute-apps=gpu_uuid,pid,process_name", "--format=csv,noheader"});
  if (!query.ok) return Report::Warn("cannot tell who holds it", "put nvidia-smi on PATH");
  const Words holders = LinesWith(query.out, {id});
  if (holders.empty()) Report::Fine("no process holds it");
  for (const std::string& line : holders) {
    const std::string fact = "it is held by process" + line.substr(line.find(',') + 1);
    if (line.ends_with("rankmuxd")) {
      Report::Fine(fact);
    } else if (gpu["compute_mode"] == "exclusive") {
      report.Fail(fact, "wait for that process, or pick another GPU with CUDA_VISIBLE_DEVICES");
    } else {
      Report::Warn(fact, "both will be slower; ask the scheduler for a GPU of your own");
    }
  }
}

std::string Describe(const nlohmann::json& device) {
  if (!device["is_gpu"]) return device["name"];
  return absl::StrFormat("%s: %s, %d GiB, driver for %s", device["id"].get<std::string>(),
                         device["name"].get<std::string>(),
                         device["memory_bytes"].get<uint64_t>() >> 30,
                         device["driver"].get<std::string>());
}

// Only CUDA tells these things.
void CheckCudaGpu(const nlohmann::json& gpu, Report& report) {
  const std::string mode = gpu["compute_mode"];
  if (mode == "prohibited") {
    report.Fail("its compute mode is prohibited", "ask an administrator to allow computing on it");
  } else {
    Report::Fine("its compute mode is " + mode + ", in which all ranks can share it");
  }
  if (const int ratio = gpu["fp32_per_fp64"]; ratio >= kWeakFp64) {
    Report::Warn(absl::StrFormat("its FP64 is weak, 1/%d of its FP32", ratio),
                 "time a run without rankmux too, or use a GPU such as an A100 or H100");
  }
  CheckHolders(gpu, report);
}

struct DaemonRun {
  bool ok;
  std::string out;
  std::string cause;  // If it has failed.
};

DaemonRun RunDaemon(Words flags, int seconds) {
  const ReportFile report;
  flags.insert(flags.begin(), {Installed("bin/rankmuxd"), report.flag()});
  const Finished run = RunToEnd(flags, [&] { report.KeepOpen(); }, seconds);
  return {run.ok, run.out, report.CauseOfFailure(run.err)};
}

void SelfTest(const std::string& backend, const std::string& id, Report& report) {
  const DaemonRun run =
      RunDaemon({"--self-test", "--backend", backend, "--device", id}, kSelfTestSeconds);
  for (const std::string_view name : absl::StrSplit(run.out, '\n', absl::SkipEmpty()))
    Report::Fine(absl::StrFormat("it agrees with the reference on %s", name));
  if (!run.ok) {
    report.Fail(run.cause,
                "if no other process holds it, report this as a bug, and take another --backend");
  }
}

void CheckLibraries(const std::string& backend, Report& report) {
  const DaemonRun run = RunDaemon({"--list-libraries", "--backend", backend}, kSurveySeconds);
  if (!run.ok) return report.Fail(run.cause, "install the libraries of the GPU's vendor again");
  for (const nlohmann::json& library : nlohmann::json::parse(run.out)) {
    const std::string name = library["name"], path = library["path"], problem = library["problem"];
    if (problem.empty()) {
      Report::Fine(absl::StrFormat("%s is %s", name, path));
    } else {
      Report::Warn("CP2K will keep the work that needs " + name, problem);
    }
  }
}

void CheckDevices(const Options& options, Report& report) {
  const DaemonRun run = RunDaemon({"--list-devices", "--backend", options.backend}, kSurveySeconds);
  if (!run.ok) return report.Fail(run.cause, "install its driver, or take another --backend");
  const nlohmann::json survey = nlohmann::json::parse(run.out);
  const std::string backend = survey["backend"], why_no_gpu = survey["why_no_gpu"];
  if (!why_no_gpu.empty()) {
    Report::Warn("there is no GPU: " + why_no_gpu,
                 "do what that says; or run on a GPU node, ask the scheduler for a GPU, and check "
                 "CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES");
  }
  if (const std::string passed_over = survey["passed_over"]; !passed_over.empty()) {
    // The back ends put their remedies last.
    const size_t end = passed_over.rfind("; ");
    Report::Warn(passed_over.substr(0, end), end != std::string::npos
                                                 ? passed_over.substr(end + 2)
                                                 : "see what docs/backends.md says that it needs");
  }
  for (const nlohmann::json& device : survey["devices"]) {
    Report::Fine(absl::StrFormat("the %s back end has %s", backend, Describe(device)));
    if (backend == "cuda") CheckCudaGpu(device, report);
    if (options.self_test) SelfTest(backend, device["id"], report);
  }
  CheckLibraries(backend, report);
}

void CheckMemlock() {
  const rlim_t limit = LimitOf(RLIMIT_MEMLOCK);
  const std::string fact =
      "the memlock limit is " +
      (limit == RLIM_INFINITY ? "unlimited" : absl::StrFormat("%d KiB", limit >> 10));
  if (limit >= kLeastMemlock) return Report::Fine(fact);
  Report::Warn(fact + ", and a driver that honours it will transfer slowly",
               "put `ulimit -l unlimited` in the job script");
}

void CheckDirectory(Report& report) {
  try {
    // It makes as many files as a run does.
    const std::string name = node::kOwnPrefix + ("doctor-" + std::to_string(getpid()));
    const node::LockFile file("", name + ".first"), second("", name + ".second");
    for (const auto* each : {&file, &second}) node::ReserveFile(each->path(), kProbeBytes);
    const node::DeviceDirectory folder(name);
    for (const std::string_view socket : {node::kShmSocket, node::kGrpcSocket}) {
      if (!node::Listen(folder.path(), socket, SOCK_STREAM).valid())
        throw std::system_error(errno, std::generic_category(),
                                "cannot make a socket in " + file.directory());
    }
    Report::Fine("sockets go to " + file.directory());
  } catch (const std::runtime_error& error) {
    report.Fail(CauseOf(error), "set RANKMUX_DIR to a folder of yours, on a local disk with room");
  }
}

void CheckLimits(Report& report) {
  if (LimitOf(RLIMIT_FSIZE) < kLeastFileSize) {
    Report::Warn("buffers in shared memory count as files" + LimitsBehind(EFBIG),
                 "put `ulimit -f unlimited` in the job script");
  }
  if (const std::string limits = LimitsBehind(ENOMEM); !limits.empty()) {
    Report::Warn("a GPU's driver maps far more memory than it uses" + limits,
                 "lift that limit in the job script");
  }
  if (const auto lack = LackOfHeadroom()) report.Fail(*lack, "raise that limit in the job script");
}

// Asks the dynamic loader where the program's calls would go.
void CheckCp2k(const std::string& program, Report& report) {
  const ShimPreload shim;
  const Finished run = RunToEnd({program, "--version"}, [&] {
    shim.Apply();
    setenv("LD_BIND_NOW", "1", 1);
    setenv("LD_DEBUG", "bindings", 1);
  });
  const Words versions = LinesWith(run.out, {"CP2K version"});
  if (versions.empty()) {
    const Words causes = LinesWith(run.err, {"rankmux: "});
    throw BadInput(!causes.empty() ? causes[0].substr(causes[0].find(' ') + 1)
                                   : "--cp2k: `" + program + " --version` names no CP2K version");
  }
  if (cp2k::Release(versions[0]).IsKnown()) {
    Report::Fine(program + " is " + versions[0]);
  } else if (cp2k::Release(versions[0]).IsNewer()) {
    Report::Warn(
        program + " is " + versions[0] + ", of which the shim takes only what it can check",
        "take a later rankmux, or try the rest with `rankmux run --try-release --verify`");
  } else {
    report.Fail(program + " is " + versions[0] + ", which the shim leaves alone",
                "use a release from " + cp2k::KnownReleases());
  }
  if (!LinesWith(run.err,
                 {"librankmux_cp2k.so [0]: normal symbol", "grid_cpu_collocate_task_list'"})
           .empty()) {
    Report::Fine("its grid calls reach the shim");
  } else {
    report.Fail("it cannot be interposed: its grid code is linked statically",
                "use a build with a shared libcp2k, such as conda-forge's, or relink it; " +
                    Installed("share/rankmux/docs/cp2k-builds.md").string() + " has the recipes");
  }
  for (const char* flag : cp2k::kGpuBuildFlags) {
    if (!absl::StrContains(run.out, flag)) continue;
    report.Fail(absl::StrFormat("it opens the GPU itself, once for each rank (%s)", flag),
                "use a CPU-only build of CP2K");
    break;
  }
}

int Doctor(const Options& options) {
  Report report;
  if (LimitOf(RLIMIT_FSIZE) < kFileSizeForReports) {
    report.Fail("hardly any file can be written" + LimitsBehind(EFBIG),
                "put `ulimit -f unlimited` in the job script");
    return 1;
  }
  CheckDevices(options, report);
  CheckMemlock();
  CheckLimits(report);
  CheckDirectory(report);
  if (!options.cp2k_program.empty()) CheckCp2k(options.cp2k_program, report);
  return report.failed() ? 1 : 0;
}

const VerbRegistration kVerb("doctor",
                             {"Show what this node offers, and what is wrong", AddFlags, Doctor});

}  // namespace
}  // namespace rankmux::tools
