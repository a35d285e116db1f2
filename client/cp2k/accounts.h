// What `rankmux run` has asked of each kind of work, and the counts for its summary.

#ifndef RANKMUX_CLIENT_CP2K_ACCOUNTS_H_
#define RANKMUX_CLIENT_CP2K_ACCOUNTS_H_

#include <cstdint>
#include <string>

#include "client/cp2k/session.h"
#include "node/kind_counters.h"

namespace rankmux::cp2k {

// "auto", "all" or "none".
std::string ModeOf(Kind kind);

// All are thread-safe.
void CountServed(Kind kind, uint64_t calls, double seconds);
void CountDeclined(Kind kind, Reason reason);

// The same for a group call, which under --strict ends the rank unless it is by choice.
void CountDeclinedOrStop(Kind kind, Reason reason);

// Whether a call is left to CP2K by choice, which is no fallback.
bool IsByChoice(Reason reason);

// Counts one call as served or declined, and returns whether it was served.
bool Count(Kind kind, const Attempt& attempt);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_ACCOUNTS_H_
