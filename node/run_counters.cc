#include "node/run_counters.h"

#include "base/environment.h"
#include "node/shared_counters.h"

namespace rankmux::node {

RunCounters& RunCounters::OfThisProcess() {
  static auto& counters = MapCounters<RunCounters>(GetEnv(kVariable).value_or(""));
  return counters;
}

}  // namespace rankmux::node
