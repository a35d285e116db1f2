// Keeps the device's memory for the work at hand. As long as everything fits, nothing here has any
// effect. A job that finds no room runs again with the device to itself, so that all data is idle,
// and the least recently used is moved to the host until the job fits. It never waits for a rank to
// free anything, so ranks that wait for each other cannot deadlock.

#ifndef RANKMUX_SERVER_SCHEDULER_RESIDENCY_H_
#define RANKMUX_SERVER_SCHEDULER_RESIDENCY_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "kernels/backend/worker.h"
#include "server/scheduler/session_object.h"

namespace rankmux::server {

// An object that stays on the device between requests, unless it is evicted, such as a task list or
// an array. Residency::Make creates it, and its first Fetch brings it to the device.
class Resident : public SessionObject {
 public:
  // Brings it to the device unless it is there. For running jobs, on any thread.
  absl::Status Fetch(Worker& worker);

 protected:
  bool is_loaded() const {
    const MutexLock lock(mutex_);
    return loaded_;
  }

  // The least device memory that it needs, or zero before its first Load.
  std::atomic<uint64_t> least_bytes_ = 0;

 private:
  friend class Residency;

  // Both change nothing if they fail. Load sets device_bytes.
  virtual absl::Status Load(Worker& worker) = 0;
  virtual absl::Status Evict(Worker& worker) = 0;

  mutable Mutex mutex_;  // Held throughout Load and Evict.
  bool loaded_ ABSL_GUARDED_BY(mutex_) = false;
  std::atomic<uint64_t> last_use_ = 0;
};

// Thread-safe. It must outlive all that it has made.
class Residency {
 public:
  // Destroying the result calls ShareDevice. So its last owner must not release it while holding
  // that lock, or inside RunAlone.
  template <class T, class... Args>
  std::shared_ptr<T> Make(Args&&... args) {
    std::shared_ptr<T> made(new T(std::forward<Args>(args)...), [this](T* done) { Destroy(done); });
    const MutexLock lock(mutex_);
    residents_.insert(made.get());
    return made;
  }

  // Whoever allocates or uses device memory holds this meanwhile. Nothing is evicted then.
  std::shared_lock<std::shared_mutex> ShareDevice();

  // Waits until no one shares the device, and calls `work`, which uses the residents in `own`.
  // While that fails with a Shortage, evicts more residents and calls it again, unless it can never
  // fit.
  absl::Status RunAlone(Worker& worker, std::span<Resident* const> own,
                        const std::function<absl::Status()>& work);

  // Whether RunAlone is waiting or running. Long work should then pause.
  bool is_contended() const { return contenders_ > 0; }

  uint64_t evictions() const { return evictions_; }

 private:
  void Destroy(Resident* resident);

  // The residents that hold device memory, the least recently used first.
  std::vector<Resident*> OnDevice();

  // Evicts them in order until so many bytes are freed, and returns how many were.
  absl::StatusOr<uint64_t> Evict(Worker& worker, std::span<Resident* const> victims,
                                 uint64_t bytes);

  // These two guard no member. `device_` guards the device's memory: jobs share it, and RunAlone
  // has it exclusively. Whoever waits for it holds `turnstile_`, so that a stream of jobs cannot
  // starve RunAlone.
  std::mutex turnstile_;
  std::shared_mutex device_;

  std::atomic<int> contenders_ = 0;
  std::atomic<uint64_t> evictions_ = 0;

  Mutex mutex_;
  std::unordered_set<Resident*> residents_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_RESIDENCY_H_
