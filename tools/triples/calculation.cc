#include "tools/triples/calculation.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"

namespace rankmux::tools {

Calculation::Calculation(const TriplesOptions& options)
    : options_(options),
      sums_{.job = options.job, .part = options.RangeOfPart()},
      count_(sums_.part ? sums_.part->size() : options.wanted_tuples()),
      files_(OpenFiles(options)),
      checkpointer_(options, sums_) {}

Result Calculation::Compute() {
  WithDaemon(options_.daemon, [&](const Daemon& daemon) {
    ComputeWith(daemon);
    return 0;
  });
  return result_;
}

// Goes on from where the last call has come to.
void Calculation::ComputeWith(const Daemon& daemon) {
  const Client client = daemon.Connect(options_.transport);
  LoadedJob loaded(std::exchange(files_, {}), options_, client);
  if (!progress_) {
    Begin(loaded.inputs(), daemon);
    progress_.emplace(options_, sums_.tuples, count_);
  }
  if (sums_.inputs != loaded.inputs())
    throw std::runtime_error("the tensors' files have changed during the job");
  while (sums_.tuples < count_) Advance(loaded, *progress_);

  result_.inputs = sums_.inputs;
  result_.first_tuple = sums_.first_tuple();
  result_.tuples = sums_.tuples;
  result_.energy = sums_.energy;
  result_.energy_ct = sums_.energy_ct;
  result_.seconds = progress_->seconds();
  result_.backend = daemon.backend();
  result_.device = daemon.device();
}

void Calculation::Begin(const std::string& inputs, const Daemon& daemon) {
  sums_ = checkpointer_.Resume(inputs);
  result_.resumed_tuples = sums_.tuples;
  if (options_.json) return;
  if (options_.part && sums_.part) {
    absl::PrintF("Part %d/%d: %d from tuple %d on, of ", options_.part->index, options_.part->count,
                 sums_.part->size(), sums_.part->first);
  }
  absl::PrintF("%d tuples, by the %s back end on %s\n", sums_.job.tuples(), daemon.backend(),
               daemon.device());
  if (sums_.tuples > 0) absl::PrintF("Resuming after %d of them\n", sums_.tuples);
  std::fflush(stdout);
}

// Computes up to the next chance for a checkpoint.
void Calculation::Advance(LoadedJob& loaded, ProgressReport& progress) {
  const uint64_t interval = checkpointer_.interval(), done = sums_.tuples;
  const uint64_t count = std::min(count_ - done, interval - done % interval);
  const rankmux_triples_result result = loaded.Compute(
      sums_.first_tuple() + done, count, [&](uint64_t more) { progress.Update(done + more); });
  sums_.tuples += count;
  sums_.energy += result.energy;
  sums_.energy_ct += result.energy_ct;
  result_.streamed = result.streamed != 0;
  checkpointer_.Save(sums_);
  progress.Update(sums_.tuples);
}

}  // namespace rankmux::tools
