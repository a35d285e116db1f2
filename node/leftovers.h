#ifndef RANKMUX_NODE_LEFTOVERS_H_
#define RANKMUX_NODE_LEFTOVERS_H_

namespace rankmux::node {

// Removes what killed processes have left in the job's directory, and in those of the user's other
// jobs beside it. It leaves alone all that is in use, and all that rankmux has not made.
void RemoveLeftovers();

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_LEFTOVERS_H_
