#include "server/scheduler/watchdog.h"

#include <chrono>
#include <utility>

#include "base/sleep.h"

namespace rankmux::server {
namespace {

constexpr int kTicksUntilHang = 20;
constexpr int kTicksOfLongCall = 2;  // Even the shortest call may see one tick.

}  // namespace

Watchdog::Watchdog(double seconds, std::vector<Heartbeat*> heartbeats,
                   std::function<void()> on_hang)
    : heartbeats_(std::move(heartbeats)), timers_(heartbeats_.size()) {
  if (seconds <= 0) return;
  const double tick = seconds / kTicksUntilHang;
  ticker_ = std::jthread([this, tick, on_hang = std::move(on_hang)](const std::stop_token& stop) {
    while (SleepUnlessStopped(stop, std::chrono::duration<double>(tick))) {
      if (!Tick()) return on_hang();
    }
  });
  poller_ = std::jthread([this, tick](const std::stop_token& stop) {
    while (SleepUnlessStopped(stop, std::chrono::duration<double>(tick))) PollHeartbeats();
  });
}

bool Watchdog::Tick() {
  for (Timer& timer : timers_) {
    int ticks = timer.ticks_;
    if (ticks == kTicksUntilHang) return false;
    if (ticks != Timer::kStopped) timer.ticks_.compare_exchange_strong(ticks, ticks + 1);
  }
  return true;
}

void Watchdog::PollHeartbeats() {
  bool has_beaten = false;
  for (size_t i = 0; i < timers_.size(); ++i) {
    if (timers_[i].ticks_ >= kTicksOfLongCall && heartbeats_[i]->Poll()) has_beaten = true;
  }
  if (!has_beaten) return;
  for (Timer& timer : timers_) {
    int ticks = timer.ticks_;
    while (ticks != Timer::kStopped && !timer.ticks_.compare_exchange_weak(ticks, 0)) {
    }
  }
}

}  // namespace rankmux::server
