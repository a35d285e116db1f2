#include "node/job_directory.h"

#include <unistd.h>

#include <algorithm>

#include "base/environment.h"

namespace rankmux::node {

std::string JobDirectory() {
  if (auto chosen = GetEnv("RANKMUX_DIR")) {
    // With a slash at its end, lstat would follow a symbolic link.
    while (chosen->size() > 1 && chosen->ends_with('/')) chosen->pop_back();
    return *chosen;
  }
  std::string name = "rankmux-" + std::to_string(geteuid());
  const auto* job =
      std::ranges::find_if(kJobVariables, [](auto* v) { return GetEnv(v).has_value(); });
  if (job != kJobVariables.end()) name += "-" + *GetEnv(*job);
  std::ranges::replace(name, '/', '_');
  return GetEnv("TMPDIR").value_or("/tmp") + "/" + name;
}

}  // namespace rankmux::node
