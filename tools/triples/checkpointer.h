#ifndef RANKMUX_TOOLS_TRIPLES_CHECKPOINTER_H_
#define RANKMUX_TOOLS_TRIPLES_CHECKPOINTER_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "tools/triples/checkpoint.h"
#include "tools/triples/options.h"

namespace rankmux::tools {

// When checkpoints are read, written and removed. One that the user's flags ask for is written at
// every interval and at the end, and stays. Otherwise only a long job has one, until its result is
// out.
class Checkpointer {
 public:
  // Reads the checkpoint. Throws if it has other sizes or another range than `start`, or cannot be
  // written where it is wanted.
  Checkpointer(const TriplesOptions& options, const Checkpoint& start);

  // Where the job with this hash starts. Throws if the checkpoint is another job's.
  Checkpoint Resume(const std::string& inputs) const;

  // The tuples between two calls of Save.
  uint64_t interval() const { return interval_; }

  // These three report a failure, and the job goes on. Save writes a checkpoint if one is due, and
  // Keep in any case, for a result that could not be printed. Finish is for one that has been.
  void Save(const Checkpoint& state);
  void Keep(const Checkpoint& state);
  void Finish(const Checkpoint& state) const;

 private:
  [[noreturn]] void Refuse(const std::string& difference) const;

  const Checkpoint start_;
  const bool enabled_, asked_for_;
  const std::filesystem::path path_;
  const uint64_t interval_;
  std::optional<Checkpoint> found_;
  bool is_ours_ = false;  // The file holds a checkpoint of this job.
  double saved_at_;
};

// For a part whose result has been printed by another process.
void RemoveUnaskedCheckpoint(const TriplesOptions& options);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_CHECKPOINTER_H_
