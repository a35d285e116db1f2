// Which processes belong together. They link no MPI, and go by what its starters leave in the
// environment.

#ifndef RANKMUX_NODE_JOB_STEP_H_
#define RANKMUX_NODE_JOB_STEP_H_

#include <optional>
#include <string>

namespace rankmux::node {

// The same on a node for all processes that one mpirun or srun has started, and for no others.
// Empty for a process that is no task of such a step, or its only one.
std::optional<std::string> JobStep();

// This process's place among those of its step on this node, as far as its starter tells.
struct LocalTask {
  std::optional<int> index, count;
};
LocalTask ThisLocalTask();

// Its place among those on all nodes. A process that is no task of a step is the first of one.
struct Task {
  int index = 0, count = 1;
};
Task ThisTask();

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_JOB_STEP_H_
