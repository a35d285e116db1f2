#ifndef RANKMUX_TOOLS_TRIPLES_CALCULATION_H_
#define RANKMUX_TOOLS_TRIPLES_CALCULATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/triples/checkpointer.h"
#include "tools/triples/loaded_job.h"
#include "tools/triples/options.h"
#include "tools/triples/progress.h"
#include "tools/triples/result.h"

namespace rankmux::tools {

// A job or a part of one, on one device. It runs as consecutive ranges of tuples, with a chance for
// a checkpoint after each, and its sums outlast its daemons.
class Calculation {
 public:
  // Checks the files and the checkpoint, before any daemon starts. `options` must outlive it.
  explicit Calculation(const TriplesOptions& options);

  Result Compute();

  // One of these follows: Finish once the result has been printed, and otherwise Keep.
  void Finish() const { checkpointer_.Finish(sums_); }
  void Keep() { checkpointer_.Keep(sums_); }

 private:
  void ComputeWith(const Daemon& daemon);
  void Begin(const std::string& inputs, const Daemon& daemon);
  void Advance(LoadedJob& loaded, ProgressReport& progress);

  const TriplesOptions& options_;
  Checkpoint sums_;
  const uint64_t count_;  // How many tuples it has summed when it is done.
  std::vector<TensorFile> files_;
  Checkpointer checkpointer_;
  std::optional<ProgressReport> progress_;  // Once the tensors have been read.
  Result result_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_CALCULATION_H_
