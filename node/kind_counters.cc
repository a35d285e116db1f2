#include "node/kind_counters.h"

#include "base/environment.h"
#include "node/run_counters.h"
#include "node/shared_counters.h"

namespace rankmux::node {

std::string ModeVariable(Kind kind) {
  std::string name = kKindNames[static_cast<size_t>(kind)];
  for (char& letter : name) letter += 'A' - 'a';
  return "RANKMUX_" + name;
}

KindCounters& KindCounters::OfThisProcess() {
  static auto& counters =
      MapCounters<KindCounters>(GetEnv(RunCounters::kVariable).value_or("/") + kSuffix);
  return counters;
}

}  // namespace rankmux::node
