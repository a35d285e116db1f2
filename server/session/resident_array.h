#ifndef RANKMUX_SERVER_SESSION_RESIDENT_ARRAY_H_
#define RANKMUX_SERVER_SESSION_RESIDENT_ARRAY_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/backend/device_array.h"
#include "server/scheduler/job.h"
#include "server/scheduler/residency.h"

namespace rankmux::server {

// A client's array on the device. While it is evicted, its values lie in host memory.
class ResidentArray final : public Resident {
 public:
  AccessOrder& order() { return order_; }

  // The rest is for a running job that has declared its use of the array.
  int64_t length() const { return length_; }
  absl::Status Grow(Worker& worker, int64_t length);

  // Checks that so many elements from `offset` lie inside the array, and brings it to the device.
  // The result is valid until the job's Run returns.
  absl::StatusOr<DeviceSpan> Slice(Worker& worker, uint64_t offset, uint64_t count);

 private:
  absl::Status Load(Worker& worker) override;
  absl::Status Evict(Worker& worker) override;

  AccessOrder order_;
  int64_t length_ = 0;
  std::unique_ptr<DeviceArray> array_;
  std::vector<double> evicted_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_RESIDENT_ARRAY_H_
