#ifndef RANKMUX_TOOLS_RUN_OPTIONS_H_
#define RANKMUX_TOOLS_RUN_OPTIONS_H_

#include <array>
#include <string>

#include "node/kind_counters.h"
#include "tools/common/process.h"
#include "tools/common/verb.h"

namespace rankmux::tools {

struct RunOptions {
  Words command;
  std::string backend = "auto";
  bool cp2k = false;
  std::array<std::string, node::kKindNames.size()> modes;  // By Kind. Empty for "auto".
  bool all_ranks = false;
  bool try_release = false;
  bool strict = false;
  bool verify = false;
  std::string record;
  std::string summary;
};

void AddRunFlags(CLI::App& verb, RunOptions& options);

// Checks the files that the flags name, makes their paths absolute, and fills in the host. Throws
// BadInput.
RunOptions Completed(RunOptions options);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_OPTIONS_H_
