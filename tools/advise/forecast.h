// Estimates from a timing report how long the run would take with rankmux. The constants are fitted
// to the nine runs of docs/performance.md, on an H100.

#ifndef RANKMUX_TOOLS_ADVISE_FORECAST_H_
#define RANKMUX_TOOLS_ADVISE_FORECAST_H_

#include <array>
#include <string>
#include <vector>

#include "node/kind_counters.h"
#include "tools/advise/timing_report.h"

namespace rankmux::tools {

struct Allocation {
  double cores;  // Of all nodes.
  int nodes, gpus_per_node;
};

struct Forecast {
  struct Seconds {
    double plain = 0, served = 0;
  };

  // By the wall clock, with the start of MPI and of the daemon, which CP2K's timers miss.
  double gain() const;

  // Of the whole run.
  double served_seconds() const;

  double plain_seconds = 0;
  std::array<Seconds, node::kKindNames.size()> kinds;
  double rest_seconds = 0;

  std::vector<std::string> notes;  // What keeps a kind with CP2K, or makes the figures uncertain.
};

Forecast MakeForecast(const TimingReport& report, const Allocation& allocation);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_ADVISE_FORECAST_H_
