#include "server/liveness.h"

#include <system_error>
#include <utility>

#include "base/sleep.h"

namespace rankmux::server {
namespace {

constexpr std::chrono::milliseconds kInterval(250);

// The next one may succeed. If none does, the ranks take the daemon for stopped, and go on alone.
void TryToBeat(node::DeviceDirectory& directory) try {
  directory.Beat();
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
}

}  // namespace

Liveness::Liveness(node::DeviceDirectory& directory, std::chrono::seconds start_time,
                   std::function<void()> on_late_start) {
  directory.Beat();
  thread_ = std::jthread(
      [&, start_time, on_late_start = std::move(on_late_start)](const std::stop_token& stop) {
        for (auto age = kInterval; SleepUnlessStopped(stop, kInterval); age += kInterval) {
          TryToBeat(directory);
          if (!has_started_ && age > start_time) on_late_start();
        }
      });
}

}  // namespace rankmux::server
