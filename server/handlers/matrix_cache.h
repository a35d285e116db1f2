#ifndef RANKMUX_SERVER_HANDLERS_MATRIX_CACHE_H_
#define RANKMUX_SERVER_HANDLERS_MATRIX_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "server/scheduler/residency.h"

namespace rankmux::server {

// Dense operands that stay on the device, by keys that clients make of their contents. Clients
// still have the values, so eviction simply drops them. Thread-safe.
class MatrixCache final : public Resident {
 public:
  bool Has(std::string_view key) const;

  // Null if it is not there. For running jobs, which must let go of it before they end.
  std::shared_ptr<DeviceArray> Find(std::string_view key);

  // For running jobs. Drops the least recently used while all together take more than `limit`
  // bytes.
  absl::Status Keep(Worker& worker, std::string_view key, std::shared_ptr<DeviceArray> matrix,
                    uint64_t limit);

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<DeviceArray> matrix;
  };

  absl::Status Load(Worker& /*worker*/) override { return absl::OkStatus(); }
  absl::Status Evict(Worker& worker) override;

  mutable Mutex entries_mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(entries_mutex_);  // The last used first.
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HANDLERS_MATRIX_CACHE_H_
