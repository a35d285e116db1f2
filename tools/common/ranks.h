// Mock ranks: processes that this one forks, and that report back in JSON.

#ifndef RANKMUX_TOOLS_COMMON_RANKS_H_
#define RANKMUX_TOOLS_COMMON_RANKS_H_

#include <functional>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "rankmux/rankmux.h"

namespace rankmux::tools {

inline constexpr int kMaxRanks = 1000;

// Returns when all ranks that are still running have called it.
using Barrier = std::function<void()>;

struct RankResult {
  int exit_status = 0;  // As the command's: 1 for a failure, 2 for bad input.
  std::string error;
  nlohmann::json report;
  rankmux_status loss = RANKMUX_OK;  // Of its error, if it has lost its daemon.
};

// Runs `body` in `count` processes at once. A rank that throws or dies does not stop the others.
// If one has lost its daemon, its error is thrown at the end. This process must have no other
// threads.
std::vector<RankResult> RunRanks(
    int count, const std::function<nlohmann::json(int rank, const Barrier&)>& body);

// The exit status for an exception.
int ExitStatusOf(const std::exception& error);

// Seconds on a clock that all processes of the node share.
double Now();

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_RANKS_H_
