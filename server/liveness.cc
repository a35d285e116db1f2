#include "server/liveness.h"

#include <system_error>
#include <utility>

#include "base/sleep.h"

namespace rankmux::server {
namespace {

constexpr std::chrono::milliseconds kInterval(250);

// If a beat fails, the next may succeed. If none does, the ranks take the daemon for stopped, and
// go on alone.
void TryToBeat(node::DeviceDirectory& directory) try {
  directory.Beat();
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace

Liveness::Liveness(node::DeviceDirectory& directory) {
  directory.Beat();
  thread_ = std::jthread([this, &directory](const std::stop_token& stop) {
    while (SleepUnlessStopped(stop, kInterval)) Tick(directory);
  });
}

void Liveness::SetDeadline(std::chrono::seconds time, std::function<void()> on_late) {
  const MutexLock lock(mutex_);
  time_left_ = time;
  on_late_ = std::move(on_late);
}

void Liveness::Tick(node::DeviceDirectory& directory) {
  TryToBeat(directory);
  const MutexLock lock(mutex_);
  if (!on_late_) return;
  time_left_ -= kInterval;
  if (time_left_.count() < 0) on_late_();
}

}  // namespace rankmux::server
