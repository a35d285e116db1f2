#ifndef RANKMUX_TOOLS_TRIPLES_CHECKPOINT_H_
#define RANKMUX_TOOLS_TRIPLES_CHECKPOINT_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "tools/triples/sizes.h"

namespace rankmux::tools {

// The sums over the first tuples of a job, or of a part of it. docs/triples.md has the format.
struct Checkpoint {
  uint64_t first_tuple() const { return part ? part->first : 0; }
  uint64_t all_tuples() const { return part ? part->size() : job.tuples(); }

  TriplesSize job;
  std::optional<TupleRange> part;
  std::string inputs;  // The hash of its tensors.
  uint64_t tuples = 0;
  double energy = 0, energy_ct = 0;
};

// Empty if there is no such file. Throws if it is not a checkpoint.
std::optional<Checkpoint> ReadCheckpoint(const std::filesystem::path& path);

// Replaces the file in one step, or leaves it alone and throws std::system_error.
void WriteCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_CHECKPOINT_H_
