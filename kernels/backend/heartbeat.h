#ifndef RANKMUX_KERNELS_BACKEND_HEARTBEAT_H_
#define RANKMUX_KERNELS_BACKEND_HEARTBEAT_H_

#include <atomic>

namespace rankmux {

// How a worker's engines show that a long call is advancing, so that the daemon's watchdog does not
// take it for a hang. An engine beats after every small piece of work. Thread-safe.
class Heartbeat {
 public:
  virtual ~Heartbeat() = default;

  // Cheap enough for many threads to call often: only the first beat after a Poll writes.
  void Beat() {
    if (!has_beaten_.load(std::memory_order_relaxed))
      has_beaten_.store(true, std::memory_order_relaxed);
  }

  // Whether there has been a beat since the last Poll. For one thread at a time. On a GPU it asks
  // the driver, and may block for ever if that is stuck.
  virtual bool Poll() { return has_beaten_.exchange(false, std::memory_order_relaxed); }

 private:
  std::atomic<bool> has_beaten_ = false;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_HEARTBEAT_H_
