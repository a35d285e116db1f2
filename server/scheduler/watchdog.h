#ifndef RANKMUX_SERVER_SCHEDULER_WATCHDOG_H_
#define RANKMUX_SERVER_SCHEDULER_WATCHDOG_H_

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include "kernels/backend/heartbeat.h"

namespace rankmux::server {

// Notices a worker that has been inside one call for too long without progress. It counts its own
// ticks and reads no clock, so the time in which a batch system suspends the job does not count.
//
// A heartbeat of any long call restarts the timers of all workers, since the others may only be
// waiting for that call's kernels to leave the device. Short calls restart no timer but their own.
class Watchdog {
 public:
  // One worker's time without progress. It starts out stopped. Thread-safe.
  class Timer {
   public:
    void Restart() { ticks_ = 0; }
    void Stop() { ticks_ = kStopped; }

   private:
    friend class Watchdog;
    static constexpr int kStopped = -1;

    std::atomic<int> ticks_ = kStopped;
  };

  // Watches one worker for each heartbeat, which must outlive this object. Calls `on_hang` at most
  // once, from a thread of its own, and never if `seconds` is zero.
  Watchdog(double seconds, std::vector<Heartbeat*> heartbeats, std::function<void()> on_hang);

  Timer& timer(size_t worker) { return timers_[worker]; }

 private:
  // Advances the running timers. False if one has run out.
  bool Tick();
  void PollHeartbeats();

  const std::vector<Heartbeat*> heartbeats_;
  std::vector<Timer> timers_;

  // Polling has a thread of its own, because it blocks if the driver is stuck.
  std::jthread ticker_, poller_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_WATCHDOG_H_
