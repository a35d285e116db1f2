#ifndef RANKMUX_SERVER_LIVENESS_H_
#define RANKMUX_SERVER_LIVENESS_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "node/device_directory.h"

namespace rankmux::server {

// Gives the heartbeat by which ranks tell a busy daemon from a stopped one, on a thread of its own.
// Ranks wait for as long as it goes on, so this also limits the time that the start may take.
class Liveness {
 public:
  // Calls `on_late_start` if Started is not called within `start_time`. Time in which the job is
  // suspended does not count.
  Liveness(node::DeviceDirectory& directory, std::chrono::seconds start_time,
           std::function<void()> on_late_start);

  void Started() { has_started_ = true; }

 private:
  std::atomic<bool> has_started_ = false;
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_LIVENESS_H_
