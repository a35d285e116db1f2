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

// By default a job has up to 50 intervals, in all its parts together. Shorter ones would slow a
// streamed job down.
uint64_t IntervalOf(const TriplesOptions& options, const Checkpoint& start) {
  if (options.checkpoint_tuples > 0) return options.checkpoint_tuples;
  const auto tuples = static_cast<double>(start.all_tuples());
  const double interval = options.checkpoint_percent > 0
                              ? tuples * options.checkpoint_percent / 100
                              : std::max(static_cast<double>(start.job.tuples()) / 50,
                                         1e13 / start.job.flops_per_tuple());
  return static_cast<uint64_t>(std::max(1.0, std::ceil(interval)));
}

bool IsAskedFor(const TriplesOptions& options) {
  return !options.checkpoint_path.empty() || options.checkpoint_tuples > 0 ||
         options.checkpoint_percent > 0;
}

// Each part has a file of its own, unless the user has named that very part's.
std::filesystem::path PathOf(const TriplesOptions& options) {
  const bool is_named = !options.checkpoint_path.empty();
  std::filesystem::path path = options.checkpoint_path;
  if (!is_named) path = std::filesystem::path(options.distribute) / "checkpoint.yaml";
  if (!options.part || (is_named && options.distribute.empty())) return path;
  return path.replace_extension(absl::StrFormat(".part-%d-of-%d%s", options.part->index,
                                                options.part->count, path.extension().string()));
}

std::string Describe(const std::optional<TupleRange>& part) {
  return part ? absl::StrFormat("the %d tuples from %d on", part->size(), part->first)
              : "all tuples";
}

std::string Describe(const TriplesSize& job) {
  return absl::StrFormat("no = %d, nv = %d, %s, %s (cT)", job.no, job.nv,
                         job.is_complex ? "complex" : "real", job.with_ct ? "with" : "without");
}

}  // namespace

Checkpointer::Checkpointer(const TriplesOptions& options, const Checkpoint& start)
    : start_(start),
      enabled_(!options.no_checkpoint),
      asked_for_(IsAskedFor(options)),
      path_(PathOf(options)),
      interval_(IntervalOf(options, start)),
      saved_at_(Now()) {
  if (!enabled_) return;
  found_ = ReadCheckpoint(path_);
  is_ours_ = found_.has_value();
  if (found_ && found_->job != start.job) Refuse("it has " + Describe(found_->job));
  if (found_ && found_->part != start.part)
    Refuse("it is for " + Describe(found_->part) + ", not " + Describe(start.part));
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
  return found_.value_or(Checkpoint{start_.job, start_.part, inputs});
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
  if (is_ours_ && !asked_for_ && state.tuples == state.all_tuples()) std::filesystem::remove(path_);
} catch (const std::system_error& error) {
  PrintError(error.what());
}

void RemoveUnaskedCheckpoint(const TriplesOptions& options) {
  std::error_code ignored;
  if (!options.no_checkpoint && !IsAskedFor(options))
    std::filesystem::remove(PathOf(options), ignored);
}

}  // namespace rankmux::tools
