#ifndef RANKMUX_SERVER_SESSION_PROGRESS_H_
#define RANKMUX_SERVER_SESSION_PROGRESS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>

namespace rankmux::server {

// Shared by a long job and its session.
struct Progress {
  std::atomic<double> fraction = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> abandoned = false;  // The session has ended.
};

// The long requests of one session, which its client can follow and cancel. For the session's
// thread.
class ProgressTable {
 public:
  // The request is listed until its job releases the result.
  std::shared_ptr<Progress> Track(uint64_t request_id) {
    std::erase_if(requests_, [](const auto& entry) { return entry.second.expired(); });
    auto progress = std::make_shared<Progress>();
    requests_.emplace(request_id, progress);
    return progress;
  }

  // Returns the fraction that is done, which is 1 for a request that is not listed.
  double Follow(uint64_t request_id, bool cancel) const {
    double fraction = 1;
    for (auto [entry, end] = requests_.equal_range(request_id); entry != end; ++entry) {
      if (const auto progress = entry->second.lock()) {
        if (cancel) progress->cancelled = true;
        fraction = progress->fraction;
      }
    }
    return fraction;
  }

  void AbandonAll() const {
    for (const auto& [id, request] : requests_) {
      if (const auto progress = request.lock()) progress->abandoned = true;
    }
  }

 private:
  std::multimap<uint64_t, std::weak_ptr<Progress>> requests_;  // Clients may repeat an id.
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_PROGRESS_H_
