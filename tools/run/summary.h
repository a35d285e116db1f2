#ifndef RANKMUX_TOOLS_RUN_SUMMARY_H_
#define RANKMUX_TOOLS_RUN_SUMMARY_H_

#include <string>
#include <vector>

#include "node/device_list.h"
#include "node/kind_counters.h"
#include "node/run_counters.h"

namespace rankmux::tools {

// What one run has done on this node.
struct Summary {
  // Prints one line for the whole, and one for each kind that has occurred.
  void Print() const;

  // Says why if it fails, and returns false then.
  bool Write(const std::string& path) const;

  bool HasWrongResults() const;

  const node::RunCounters& counts;
  const node::KindCounters& kinds;
  std::vector<node::ListedDevice> devices;

  // Why CP2K has run without the shim, and so has done all its work uncounted. Empty if it has not.
  std::string left_alone;

  bool verified = false;  // By --verify.
  bool has_all_ranks = false;

  // Why a faster back end does not serve, and what to do. Empty if there is none.
  std::string passed_over;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_SUMMARY_H_
