#include "client/core/daemon_watch.h"

#include <algorithm>
#include <utility>

#include "client/core/carrier.h"
#include "proto/wire.h"

namespace rankmux::client {

void DaemonWatch::Check() {
  constexpr Clock::duration kLongestGap = 5 * kInterval;
  const MutexLock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (now - checked_ < kInterval / 2) return;
  silence_ += std::min(now - std::exchange(checked_, now), kLongestGap);
  const std::optional<int> beat = daemon_.Heartbeat();
  if (!beat || std::exchange(last_beat_, beat) != beat) silence_ = {};
  if (silence_ < std::chrono::seconds(wire::kStoppedSeconds)) return;
  const std::string cause =
      "the daemon has been stopped for " + std::to_string(wire::kStoppedSeconds) + " s";
  mappings_.CutOff(cause);
  throw DaemonGone(cause);
}

}  // namespace rankmux::client
