#ifndef RANKMUX_SERVER_WATCHDOG_H_
#define RANKMUX_SERVER_WATCHDOG_H_

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace rankmux::server {

// Notices a thread that has been busy for too long without a sign of life. It counts its own ticks
// and reads no clock, so the time in which a batch system suspends the job does not count.
class Watchdog {
 public:
  // One thread's signs of life.
  class Pulse {
   public:
    void Beat() { silent_ticks_ = 0; }
    void Rest() { silent_ticks_ = kResting; }

   private:
    friend class Watchdog;
    static constexpr int kResting = -1;

    std::atomic<int> silent_ticks_ = kResting;
  };

  // Calls `on_hang` at most once, and with zero seconds never.
  Watchdog(double seconds, std::function<void()> on_hang);

  // It lives as long as this object. Thread-safe.
  Pulse& NewPulse();

 private:
  std::mutex mutex_;
  std::deque<Pulse> pulses_;
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_WATCHDOG_H_
