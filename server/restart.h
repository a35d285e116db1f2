#ifndef RANKMUX_SERVER_RESTART_H_
#define RANKMUX_SERVER_RESTART_H_

#include <string>
#include <vector>

#include "proto/file_descriptor.h"

namespace rankmux::server {

// Replaces this process by a new start of its program. Nothing less stops a kernel or clears a
// device's error. The process id stays, so whoever started the daemon notices nothing, and
// `promise` stays open, so that clients wait. Returns only if that fails.
void StartAnew(std::vector<std::string> command, const FileDescriptor& promise);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_RESTART_H_
