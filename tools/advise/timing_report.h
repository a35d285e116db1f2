// Reads the table under "T I M I N G" that ends a CP2K output, and what the output's first lines
// say of the run.

#ifndef RANKMUX_TOOLS_ADVISE_TIMING_REPORT_H_
#define RANKMUX_TOOLS_ADVISE_TIMING_REPORT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankmux::tools {

// One row. Times are means over the ranks.
struct Timer {
  std::string name;
  double calls = 0;
  double self_seconds = 0;
  double seconds = 0;  // With the routines that it calls.
};

struct TimingReport {
  // One that the report leaves out has no calls and no time.
  Timer Find(std::string_view name) const;

  double seconds() const { return timers.front().seconds; }

  std::vector<Timer> timers;  // The first is that of the whole run.

  // All of these are empty if the output does not tell them.
  std::string version;  // As cp2k_get_version has it.
  std::string build_flags;
  std::optional<int> ranks, threads, nodes;

  // CP2K appends to an output, so a file may hold several runs.
  int runs_before = 0;  // Those with a report.
  bool is_followed_by_unfinished_run = false;
  bool has_rankmux_summary = false;
};

// Returns the last whole report of the file. Throws BadInput if it has none, or a damaged one.
TimingReport ReadTimingReport(const std::string& path);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_ADVISE_TIMING_REPORT_H_
