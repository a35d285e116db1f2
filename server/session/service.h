#ifndef RANKMUX_SERVER_SESSION_SERVICE_H_
#define RANKMUX_SERVER_SESSION_SERVICE_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>

#include "base/mutex.h"
#include "kernels/backend/backend.h"
#include "proto/rankmux.pb.h"
#include "server/groups/grants.h"
#include "server/scheduler/scheduler.h"
#include "server/session/segment.h"
#include "server/session/statistics.h"

namespace rankmux::server {

// What all sessions of a daemon share. Thread-safe.
class Service {
 public:
  static constexpr uint64_t kDefaultPinnedBytes = uint64_t{16} << 30;

  Service(const std::string& backend_name, Backend& backend, Scheduler::Options options,
          uint64_t pinned_bytes = kDefaultPinnedBytes, int restarts = 0);

  Pinner NewPinner() { return {backend_, pinned_bytes_}; }
  Statistics& statistics() { return statistics_; }
  Backend& backend() { return backend_; }
  Scheduler& scheduler() { return scheduler_; }
  Residency& residency() { return scheduler_.residency(); }
  const v1::Daemon& identity() const { return identity_; }
  bool HasKind(std::string_view kind) const {
    return std::ranges::count(identity_.kinds(), kind) > 0;
  }
  v1::StatusReply Status() const;

  // Never repeats. Handles start at random, so one from an earlier daemon is unknown to this one.
  uint64_t NewHandle() { return next_handle_++; }

  Grants& grants() { return grants_; }

  // The one Resident of this type that all sessions share. It lasts while any of them holds it.
  template <class T>
  std::shared_ptr<T> Common() {
    const MutexLock lock(mutex_);
    std::weak_ptr<Resident>& entry = common_[typeid(T)];
    std::shared_ptr<Resident> held = entry.lock();
    if (held == nullptr) entry = held = residency().Make<T>();
    return std::static_pointer_cast<T>(held);
  }

  void CountSessions(int change) { sessions_ += change; }
  int sessions() const { return std::max(0, sessions_.load()); }

  // Succeeds if there is no session. Later ones are then refused at their Hello, so that no client
  // is greeted by a daemon that is about to stop.
  bool RetireIfUnused() {
    int none = 0;
    return sessions_.compare_exchange_strong(none, kRetired);
  }
  bool is_retired() const { return sessions_ < 0; }

 private:
  static constexpr int kRetired = -(1 << 30);

  Backend& backend_;
  const uint64_t pinned_bytes_;  // For each session.
  const int restarts_;
  Statistics statistics_;
  v1::Daemon identity_;
  std::atomic<uint64_t> next_handle_;
  std::atomic<int> sessions_ = 0;  // Far below zero once the service is retired.
  Grants grants_;
  Mutex mutex_;
  std::map<std::type_index, std::weak_ptr<Resident>> common_ ABSL_GUARDED_BY(mutex_);
  Scheduler scheduler_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_SERVICE_H_
