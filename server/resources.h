#ifndef RANKMUX_SERVER_RESOURCES_H_
#define RANKMUX_SERVER_RESOURCES_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/in_parallel.h"
#include "kernels/status.h"
#include "server/held.h"
#include "server/segment.h"
#include "server/service.h"

namespace rankmux::server {

// The objects that one session holds by handle. Thread-safe.
class Resources {
 public:
  static constexpr size_t kMaxHandles = 4096;

  explicit Resources(Service& service) : service_(service) {}

  Service& service() const { return service_; }

  absl::StatusOr<uint64_t> Add(const std::shared_ptr<Held>& object) {
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(CheckRoom());
    while (true) {  // A restored handle may be in the way.
      const uint64_t handle = service_.NewHandle();
      if (objects_.try_emplace(handle, object).second) return handle;
    }
  }

  // Lets `earlier` stand for the object that has `handle`, or with zero for one that is lost.
  absl::Status Restore(uint64_t earlier, uint64_t handle) {
    const std::lock_guard lock(mutex_);
    if (earlier == 0 || objects_.contains(earlier)) {
      return Invalid("restore: handle %#x is zero, or in use", earlier);
    }
    if (handle == 0) {
      RETURN_IF_ERROR(CheckRoom());
      objects_.emplace(earlier, std::make_shared<Lost>());
      return absl::OkStatus();
    }
    const auto node = objects_.extract(handle);
    if (!node) return Stale("restore", handle);
    objects_.emplace(earlier, std::move(node.mapped()));
    return absl::OkStatus();
  }

  template <class T>
  absl::StatusOr<std::shared_ptr<T>> Find(std::string_view field, uint64_t handle) const {
    const std::lock_guard lock(mutex_);
    const auto entry = objects_.find(handle);
    if (entry == objects_.end()) return Stale(field, handle);
    if (auto object = std::dynamic_pointer_cast<T>(entry->second)) return object;
    if (dynamic_cast<const Lost*>(entry->second.get()) == nullptr) return Stale(field, handle);
    return absl::DataLossError(
        absl::StrFormat("%s: its data was lost when the daemon was restarted", field));
  }

  absl::Status Release(uint64_t handle) {
    std::unique_lock lock(mutex_);
    const auto node = objects_.extract(handle);
    lock.unlock();  // Unpinning can be slow.
    return node ? absl::OkStatus() : Stale("release", handle);
  }

  Footprint footprint() const {
    const std::lock_guard lock(mutex_);
    Footprint sum;
    for (const auto& [handle, object] : objects_) {
      sum.host_bytes += object->host_bytes;
      sum.device_bytes += object->device_bytes;
    }
    return sum;
  }

 private:
  struct Lost : Held {};

  absl::Status CheckRoom() const {
    if (objects_.size() < kMaxHandles) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrFormat("the session holds %d handles, which is the limit", kMaxHandles));
  }

  static absl::Status Stale(std::string_view field, uint64_t handle) {
    return absl::NotFoundError(absl::StrFormat(
        "%s: handle %#x is stale: it was released, or never was one of this kind in this session",
        field, handle));
  }

  Service& service_;
  mutable std::mutex mutex_;
  std::unordered_map<uint64_t, std::shared_ptr<Held>> objects_;
};

// Resolves the regions of one request, and keeps their segments alive. The first error sticks, and
// views are empty from then on.
class Lease {
 public:
  template <class T>
  std::span<T> View(const Resources& resources, std::string_view field, const v1::Region& region) {
    if (!status_.ok() || region.bytes() == 0) return {};
    const absl::StatusOr<std::span<T>> view = Resolve<T>(resources, field, region);
    status_ = view.status();
    return view.value_or(std::span<T>());
  }

  // A private copy, for data that is to be validated.
  template <class T, class Vector = std::vector<T>>
  Vector Copy(const Resources& resources, std::string_view field, const v1::Region& region,
              size_t max_size) {
    const std::span<const T> view = View<const T>(resources, field, region);
    if (view.size() > max_size) {
      status_ = Invalid("%s has %d elements, and the limit is %d", field, view.size(), max_size);
      return {};
    }
    Vector copy(view.size());
    InParallel(std::ssize(view), view.size_bytes(), [&](int64_t begin, int64_t end) {
      std::copy(view.begin() + begin, view.begin() + end, copy.begin() + begin);
    });
    return copy;
  }

  const absl::Status& status() const { return status_; }

 private:
  template <class T>
  absl::StatusOr<std::span<T>> Resolve(const Resources& resources, std::string_view field,
                                       const v1::Region& region) {
    ASSIGN_OR_RETURN(auto segment, resources.Find<Segment>(field, region.segment()));
    return segments_.emplace_back(std::move(segment))->template View<T>(field, region);
  }

  std::vector<std::shared_ptr<Segment>> segments_;
  absl::Status status_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_RESOURCES_H_
