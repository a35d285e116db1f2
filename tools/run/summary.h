#ifndef RANKMUX_TOOLS_RUN_SUMMARY_H_
#define RANKMUX_TOOLS_RUN_SUMMARY_H_

#include <string>

#include "node/lock_file.h"
#include "node/run_counters.h"

namespace rankmux::tools {

// A launcher's membership of the node's counters. The last launcher to leave prints the summary.
class RunSummary {
 public:
  node::RunCounters& counts() const { return counts_; }
  const node::LockFile& file() const { return file_; }

  void Leave() {
    file_.Leave([this] { Summarize(); });
  }

 private:
  void Summarize() const;

  node::LockFile file_{"", node::RunCounters::kFile};
  node::RunCounters& counts_ = node::RunCounters::Map(file_.path());
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_SUMMARY_H_
