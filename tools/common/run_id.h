// Which launchers belong together. See node/job_step.h.

#ifndef RANKMUX_TOOLS_COMMON_RUN_ID_H_
#define RANKMUX_TOOLS_COMMON_RUN_ID_H_

#include <string>

namespace rankmux::tools {

// The same on a node for all launchers that one mpirun or srun has started, and for no others. A
// launcher that is no task of such a step is a run of its own. It is fit for a file's name.
std::string RunId();

// Whether other launchers may have the same id.
bool IsTaskOfStep();

// False only for a task of a step that is known not to be the first on its node.
bool IsFirstTaskOnNode();

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_RUN_ID_H_
