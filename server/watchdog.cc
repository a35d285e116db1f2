#include "server/watchdog.h"

#include <chrono>
#include <condition_variable>
#include <utility>

namespace rankmux::server {

Watchdog::Watchdog(double seconds, std::function<void()> on_hang) {
  if (seconds <= 0) return;
  thread_ =
      std::jthread([this, seconds, on_hang = std::move(on_hang)](const std::stop_token& stop) {
        constexpr int kTicks = 20;
        const std::chrono::duration<double> tick(seconds / kTicks);
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex_);
        while (!stopped.wait_for(lock, stop, tick, [&] { return stop.stop_requested(); })) {
          for (Pulse& pulse : pulses_) {
            int ticks = pulse.silent_ticks_;
            if (ticks == kTicks) return on_hang();
            if (ticks != Pulse::kResting)
              pulse.silent_ticks_.compare_exchange_strong(ticks, ticks + 1);
          }
        }
      });
}

Watchdog::Pulse& Watchdog::NewPulse() {
  const std::lock_guard lock(mutex_);
  return pulses_.emplace_back();
}

}  // namespace rankmux::server
