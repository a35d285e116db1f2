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

// Whether --strict is set, and covers this kind: grid and dbm always, and others if --offload names
// them.
bool IsStrict(Kind kind);

// Prints the first warning of its sort on this node. If IsStrict(kind) it ends the rank instead.
void WarnOnce(RunCounters::Warning warning, const std::string& cause, const char* consequence,
              Kind kind = Kind::kGrid);

// Either kNoGpu or kNoDaemon.
Reason WhyNoDaemon();

struct Attempt {
  explicit operator bool() const { return !failure; }

  std::optional<Reason> failure;
  double seconds = 0;
};

// Connects if need be, and calls `work`. It fails if that threw, or if no daemon is left. The user
// has been warned then, and CP2K's own code must do the work. Thread-safe.
//
// `device` is the id of a daemon, or empty for the rank's own.
Attempt TryDaemon(Kind kind, const std::function<void(const Client&)>& work,
                  const std::string& device = {});

// The rank's own connection. REQUIRES: TryDaemon has succeeded for it.
const Client& OwnClient();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_SESSION_H_
