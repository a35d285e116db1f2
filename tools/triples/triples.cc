// The job runs as consecutive ranges of tuples, with a chance for a checkpoint after each.

#include <algorithm>
#include <cstdio>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/common/bad_input.h"
#include "tools/common/flags.h"
#include "tools/common/output.h"
#include "tools/common/verb.h"
#include "tools/triples/checkpointer.h"
#include "tools/triples/loaded_job.h"
#include "tools/triples/progress.h"

namespace rankmux::tools {
namespace {

struct Options {
  TriplesOptions triples;
  uint64_t device_memory = 0;
  DaemonOptions daemon;
  std::string transport = "shm";
  bool json = false;
};

void AddFlags(CLI::App& verb, Options& options) {
  AddAtripFlags(verb, options.triples);
  AddDeviceMemoryFlag(verb, options.device_memory);
  AddBackendFlag(verb, options.daemon);
  AddTransportFlag(verb, options.transport);
  AddJsonFlag(verb, options.json);
}

TriplesSize JobOf(const TriplesOptions& options) {
  TriplesSize job = options.job;
  const bool hhhp = !options.files[RANKMUX_JHHHP].empty(),
             ppph = !options.files[RANKMUX_JPPPH].empty();
  job.with_ct = job.with_ct || hhhp || ppph;
  if (job.with_ct && !(hhhp && ppph)) {
    throw BadInput(absl::StrFormat("(cT) needs both J tensors, and %s missing",
                                   hhhp   ? "--Jppph is"
                                   : ppph ? "--Jhhhp is"
                                          : "--Jhhhp and --Jppph are"));
  }
  return job;
}

void PrintEnergies(const Checkpoint& sums) {
  const uint64_t total = sums.job.tuples();
  const std::string label =
      sums.tuples < total ? absl::StrFormat(" (partial, %d of %d tuples)", sums.tuples, total) : "";
  absl::PrintF("Energy: %#.15g%s\n", sums.energy, label);
  if (sums.job.with_ct) absl::PrintF("Energy (cT): %#.15g%s\n", sums.energy_ct, label);
}

// A job, whose sums outlast its daemons.
class Calculation {
 public:
  explicit Calculation(const Options& options) : options_(options) {}

  // Goes on from where the last call has come to, and prints the result.
  int FinishWith(const Daemon& daemon) {
    const Client client = daemon.Connect(options_.transport);
    LoadedJob loaded(std::exchange(files_, {}), options_.triples, job_, options_.device_memory,
                     client);
    if (!sums_) Begin(loaded.inputs(), daemon);
    if (sums_->inputs != loaded.inputs())
      throw std::runtime_error("the tensors' files have changed during the job");
    while (sums_->tuples < end_) Advance(loaded);

    try {
      PrintResult(daemon);
      FlushOutput();
    } catch (const std::runtime_error&) {
      checkpointer_.Keep(*sums_);
      throw;
    }
    checkpointer_.Finish(*sums_);
    return 0;
  }

 private:
  void Begin(const std::string& inputs, const Daemon& daemon) {
    sums_ = checkpointer_.Resume(inputs);
    resumed_ = sums_->tuples;
    if (!options_.json) {
      absl::PrintF("%d tuples, by the %s back end on %s\n", job_.tuples(), daemon.backend(),
                   daemon.device());
      if (resumed_ > 0) absl::PrintF("Resuming after %d of them\n", resumed_);
      std::fflush(stdout);
    }
    progress_.emplace(options_.triples, resumed_, end_);
  }

  // Computes up to the next chance for a checkpoint.
  void Advance(LoadedJob& loaded) {
    Checkpoint& sums = *sums_;
    const uint64_t count = std::min(
        end_ - sums.tuples, checkpointer_.interval() - sums.tuples % checkpointer_.interval());
    const rankmux_triples_result result = loaded.Compute(sums.tuples, count, *progress_);
    sums.tuples += count;
    sums.energy += result.energy;
    sums.energy_ct += result.energy_ct;
    streamed_ = result.streamed != 0;
    checkpointer_.Save(sums);
    progress_->Update(sums.tuples);
  }

  void PrintResult(const Daemon& daemon) const {
    const Checkpoint& sums = *sums_;
    if (!options_.json) return PrintEnergies(sums);
    Print(nlohmann::ordered_json{
        {"energy", sums.energy},
        {"energy_ct", job_.with_ct ? nlohmann::json(sums.energy_ct) : nlohmann::json()},
        {"partial", sums.tuples < job_.tuples()},
        {"tuples", sums.tuples},
        {"total_tuples", job_.tuples()},
        {"resumed_tuples", resumed_},
        {"seconds", progress_->seconds()},
        {"tflops", progress_->Teraflops(sums.tuples)},
        {"streamed", streamed_},
        {"backend", daemon.backend()},
        {"device", daemon.device()}});
  }

  const Options& options_;
  const TriplesSize job_ = JobOf(options_.triples);
  const uint64_t end_ = options_.triples.max_iterations > 0
                            ? std::min<uint64_t>(options_.triples.max_iterations, job_.tuples())
                            : job_.tuples();

  // Both are checked before any daemon starts.
  std::vector<TensorFile> files_ = OpenFiles(options_.triples, job_);
  Checkpointer checkpointer_{options_.triples, job_};

  // These are set once the tensors have been read.
  std::optional<Checkpoint> sums_;
  std::optional<ProgressReport> progress_;
  uint64_t resumed_ = 0;
  bool streamed_ = false;
};

int Triples(const Options& options) {
  Calculation calculation(options);
  return WithDaemon(options.daemon,
                    [&](const Daemon& daemon) { return calculation.FinishWith(daemon); });
}

const VerbRegistration kVerb("triples", {"Compute (T) and (cT) from the files of atrip or cc4s",
                                         AddFlags, Triples});

}  // namespace
}  // namespace rankmux::tools
