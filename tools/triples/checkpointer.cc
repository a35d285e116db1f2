#include "tools/triples/checkpointer.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <system_error>

#include "absl/strings/str_format.h"
#include "base/system_limits.h"
#include "tools/common/bad_input.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"

namespace rankmux::tools {
namespace {

constexpr double kUnaskedSeconds = 60;

// By default a job has up to 50 stretches. Shorter ones would slow a streamed job down.
uint64_t IntervalOf(const TriplesOptions& options, const TriplesSize& job) {
  if (options.checkpoint_tuples > 0) return options.checkpoint_tuples;
  const auto tuples = static_cast<double>(job.tuples());
  const double interval = options.checkpoint_percent > 0
                              ? tuples * options.checkpoint_percent / 100
                              : std::max(tuples / 50, 1e13 / job.flops_per_tuple());
  return static_cast<uint64_t>(std::max(1.0, std::ceil(interval)));
}

std::string Describe(const TriplesSize& job) {
  return absl::StrFormat("no = %d, nv = %d, %s, %s (cT)", job.no, job.nv,
                         job.is_complex ? "complex" : "real", job.with_ct ? "with" : "without");
}

}  // namespace

Checkpointer::Checkpointer(const TriplesOptions& options, const TriplesSize& job)
    : job_(job),
      enabled_(!options.no_checkpoint),
      asked_for_(!options.checkpoint_path.empty() || options.checkpoint_tuples > 0 ||
                 options.checkpoint_percent > 0),
      path_(options.checkpoint_path.empty() ? "checkpoint.yaml" : options.checkpoint_path),
      interval_(IntervalOf(options, job)),
      saved_at_(Now()) {
  if (!enabled_) return;
  found_ = ReadCheckpoint(path_);
  is_ours_ = found_.has_value();
  if (found_ && found_->job != job) Refuse("it has " + Describe(found_->job));
  if (asked_for_ && access(std::filesystem::absolute(path_).parent_path().c_str(), W_OK) != 0) {
    throw BadInput("cannot write " + path_.string() + ": " + std::strerror(errno));
  }
}

void Checkpointer::Refuse(const std::string& difference) const {
  throw BadInput(
      absl::StrFormat("the checkpoint %s belongs to another job: %s. Remove it, or give "
                      "--checkpoint-path or --nocheckpoint",
                      path_.string(), difference));
}

Checkpoint Checkpointer::Resume(const std::string& inputs) const {
  if (found_ && found_->inputs != inputs) Refuse("its tensors are not these");
  return found_.value_or(Checkpoint{job_, inputs});
}

void Checkpointer::Save(const Checkpoint& state) {
  if (asked_for_ || Now() - saved_at_ >= kUnaskedSeconds) Keep(state);
}

void Checkpointer::Keep(const Checkpoint& state) try {
  if (!enabled_) return;
  saved_at_ = Now();
  WriteCheckpoint(path_, state);
  is_ours_ = true;
} catch (const std::system_error& error) {
  PrintError(CauseOf(error));
}

void Checkpointer::Finish(const Checkpoint& state) const try {
  if (is_ours_ && !asked_for_ && state.tuples == job_.tuples()) std::filesystem::remove(path_);
} catch (const std::system_error& error) {
  PrintError(error.what());
}

}  // namespace rankmux::tools
