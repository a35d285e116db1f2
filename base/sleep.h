#ifndef RANKMUX_BASE_SLEEP_H_
#define RANKMUX_BASE_SLEEP_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace rankmux {

// For the loop of a std::jthread. False, and at once, if the thread is asked to stop.
inline bool SleepUnlessStopped(const std::stop_token& stop, std::chrono::duration<double> time) {
  std::mutex unused;  // Guards nothing, but the wait needs one.
  std::unique_lock lock(unused);
  return !std::condition_variable_any().wait_for(lock, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_SLEEP_H_
