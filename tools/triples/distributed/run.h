// `rankmux triples --distribute DIR`: the ranks of mpirun or srun divide a job among their GPUs.
// They link no MPI, and meet through files, which an earlier run may have left too:
//
//   1. Rank 0, the leader, writes a nonce for the `run` into its file.
//   2. Each rank answers in its own file, with that nonce, one of its own, and its `devices`.
//   3. The leader lists the `members` by their nonces, and once all have come, the `parts`.
//   4. The ranks compute theirs, and add the `results` to their files.
//   5. The leader prints the sum, and removes its file. That lets the others go.
//
// A rank that fails writes an `error`. One that was killed is noticed by its silence.

#ifndef RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_RUN_H_
#define RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_RUN_H_

#include "node/job_step.h"
#include "tools/triples/options.h"

namespace rankmux::tools {

// Returns the exit status, or throws.
int ComputeDistributed(const TriplesOptions& options, node::Task task);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_RUN_H_
