// The job runs as consecutive ranges of tuples, with a chance for a checkpoint after each.

#include <algorithm>
#include <cstdio>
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

int Triples(const Options& options) {
  const TriplesSize job = JobOf(options.triples);
  std::vector<TensorFile> files = OpenFiles(options.triples, job);
  Checkpointer checkpointer(options.triples, job);

  const Daemon daemon(options.daemon);
  const Client client = daemon.Connect(options.transport);
  LoadedJob loaded(std::move(files), options.triples, job, options.device_memory, client);
  Checkpoint sums = checkpointer.Resume(loaded.inputs());

  const uint64_t resumed = sums.tuples, most = options.triples.max_iterations;
  const uint64_t end = most > 0 ? std::min(most, job.tuples()) : job.tuples();
  if (!options.json) {
    absl::PrintF("%d tuples, by the %s back end on %s\n", job.tuples(), daemon.backend(),
                 daemon.device());
    if (resumed > 0) absl::PrintF("Resuming after %d of them\n", resumed);
    std::fflush(stdout);
  }
  bool streamed = false;
  ProgressReport progress(options.triples, resumed, end);
  while (sums.tuples < end) {
    const uint64_t count = std::min(
        end - sums.tuples, checkpointer.interval() - sums.tuples % checkpointer.interval());
    const rankmux_triples_result result = loaded.Compute(sums.tuples, count, progress);
    sums.tuples += count;
    sums.energy += result.energy;
    sums.energy_ct += result.energy_ct;
    streamed = result.streamed != 0;
    checkpointer.Save(sums);
    progress.Update(sums.tuples);
  }

  if (!options.json) {
    PrintEnergies(sums);
    return 0;
  }
  Print(nlohmann::ordered_json{
      {"energy", sums.energy},
      {"energy_ct", job.with_ct ? nlohmann::json(sums.energy_ct) : nlohmann::json()},
      {"partial", sums.tuples < job.tuples()},
      {"tuples", sums.tuples},
      {"total_tuples", job.tuples()},
      {"resumed_tuples", resumed},
      {"seconds", progress.seconds()},
      {"tflops", progress.Teraflops(sums.tuples)},
      {"streamed", streamed},
      {"backend", daemon.backend()},
      {"device", daemon.device()}});
  return 0;
}

const VerbRegistration kVerb("triples", {"Compute (T) and (cT) from the files of atrip or cc4s",
                                         AddFlags, Triples});

}  // namespace
}  // namespace rankmux::tools
