#ifndef RANKMUX_SERVER_LIVENESS_H_
#define RANKMUX_SERVER_LIVENESS_H_

#include <chrono>
#include <functional>
#include <thread>

#include "base/mutex.h"
#include "node/device_directory.h"

namespace rankmux::server {

// Gives the heartbeat by which ranks tell a busy daemon from a stopped one, on a thread of its own.
// Ranks wait for as long as it goes on, so that thread also watches over the start and the stop.
class Liveness {
 public:
  explicit Liveness(node::DeviceDirectory& directory);

  // Calls `on_late`, which must end the process, unless the deadline is cleared in time. Time in
  // which the job is suspended does not count.
  void SetDeadline(std::chrono::seconds time, std::function<void()> on_late);
  void ClearDeadline() { SetDeadline({}, nullptr); }

 private:
  void Tick(node::DeviceDirectory& directory);

  Mutex mutex_;
  std::chrono::milliseconds time_left_ ABSL_GUARDED_BY(mutex_) = {};
  std::function<void()> on_late_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_LIVENESS_H_
