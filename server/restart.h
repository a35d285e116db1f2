#ifndef RANKMUX_SERVER_RESTART_H_
#define RANKMUX_SERVER_RESTART_H_

#include <set>
#include <string>
#include <vector>

namespace rankmux::server {

// Replaces this process by a new start of its program. Nothing less stops a kernel or clears a
// device's error. The process id stays, and so do the standard streams and the descriptors in
// `kept`. Returns only if that fails.
void Reexecute(std::vector<std::string> command, const std::set<int>& kept);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_RESTART_H_
