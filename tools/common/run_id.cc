#include "tools/common/run_id.h"

#include <unistd.h>
#include <xxhash.h>

#include <chrono>
#include <optional>

#include "absl/strings/str_format.h"
#include "base/environment.h"
#include "node/device_list.h"
#include "node/job_step.h"

namespace rankmux::tools {
namespace {

// A launcher under another launcher is a run of its own.
std::optional<std::string> JobStep() {
  return GetEnv(node::kLauncherVariable) ? std::nullopt : node::JobStep();
}

}  // namespace

std::string RunId() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string step = JobStep().value_or(absl::StrFormat("process %d at %d", getpid(), now));
  return absl::StrFormat("%016x", XXH3_64bits(step.data(), step.size()));
}

bool IsTaskOfStep() { return JobStep().has_value(); }

bool IsFirstTaskOnNode() { return !JobStep() || node::ThisLocalTask().index.value_or(0) == 0; }

}  // namespace rankmux::tools
