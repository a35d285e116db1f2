// The rank's connection to the daemon, and what it does when that fails.

#ifndef RANKMUX_CLIENT_CP2K_SESSION_H_
#define RANKMUX_CLIENT_CP2K_SESSION_H_

#include <functional>
#include <optional>
#include <string>

#include "node/kind_counters.h"
#include "node/run_counters.h"
#include "rankmux/client.h"

namespace rankmux::cp2k {

using node::Kind;
using node::Reason;
using node::RunCounters;

// Prints the first warning of its kind on this node. With --strict it ends the rank instead.
void WarnOnce(RunCounters::Warning warning, const std::string& cause, const char* consequence);

// Either kNoGpu or kNoDaemon.
Reason WhyNoDaemon();

struct Attempt {
  explicit operator bool() const { return !failure; }

  std::optional<Reason> failure;
  double seconds = 0;
};

// Connects if need be, and calls `work`. It fails if that threw, or if no daemon is left. The user
// has been warned then, and CP2K's own code must do the work. Thread-safe.
Attempt TryDaemon(const std::function<void(const Client&)>& work);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_SESSION_H_
