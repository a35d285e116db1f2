#ifndef RANKMUX_CLIENT_CORE_DAEMON_WATCH_H_
#define RANKMUX_CLIENT_CORE_DAEMON_WATCH_H_

#include <chrono>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "client/core/shared_mappings.h"
#include "node/device_directory.h"

namespace rankmux::client {

// Tells a daemon that is stopped from one that is busy, by its heartbeat. Thread-safe.
class DaemonWatch {
 public:
  // How often a carrier that is waiting for the daemon should call Check.
  static constexpr std::chrono::milliseconds kInterval{100};

  // `path` is the daemon's folder. `mappings` must outlive this object.
  DaemonWatch(const std::string& path, SharedMappings& mappings)
      : daemon_(path), mappings_(mappings) {}

  // Once the heartbeat has been missing for wire::kStoppedSeconds, this cuts the client's memory
  // off from the daemon, and throws DaemonGone. A long gap between two calls hardly counts, since
  // the whole job may have been suspended.
  void Check();

  // Throws DaemonGone once the memory is cut off, since the daemon's results no longer reach it.
  void CheckNotGivenUp() const { mappings_.CheckShared(); }

 private:
  using Clock = std::chrono::steady_clock;

  const node::DeviceObserver daemon_;
  SharedMappings& mappings_;

  Mutex mutex_;
  Clock::time_point checked_ ABSL_GUARDED_BY(mutex_) = Clock::now();
  std::optional<int> last_beat_ ABSL_GUARDED_BY(mutex_);
  Clock::duration silence_ ABSL_GUARDED_BY(mutex_) = {};
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_DAEMON_WATCH_H_
