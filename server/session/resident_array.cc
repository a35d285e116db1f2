#include "server/session/resident_array.h"

#include <utility>

#include "base/host_memory.h"
#include "base/status.h"

namespace rankmux::server {

absl::Status ResidentArray::Grow(Worker& worker, int64_t length) {
  if (length <= length_) return absl::OkStatus();
  const int64_t before = std::exchange(length_, length);
  absl::Status status = is_loaded() ? worker.arrays->Grow(*array_, length) : Fetch(worker);
  if (status.ok()) {
    device_bytes = array_->device_bytes();
  } else {
    length_ = before;
  }
  least_bytes_ = length_ * sizeof(double);
  return status;
}

absl::StatusOr<DeviceSpan> ResidentArray::Slice(Worker& worker, uint64_t offset, uint64_t count) {
  const uint64_t length = length_;
  if (offset > length || count > length - offset) {
    return Invalid("%d values at offset %d lie outside the array, which has %d", count, offset,
                   length);
  }
  if (count == 0) return DeviceSpan();
  RETURN_IF_ERROR(Fetch(worker));
  return array_->span().Slice(static_cast<int64_t>(offset), static_cast<int64_t>(count));
}

absl::Status ResidentArray::Load(Worker& worker) {
  std::unique_ptr<DeviceArray> array = worker.arrays->NewArray();
  if (length_ > 0) RETURN_IF_ERROR(worker.arrays->Grow(*array, length_));
  if (!evicted_.empty())
    RETURN_IF_ERROR(worker.arrays->Write(array->span().Slice(0, std::ssize(evicted_)), evicted_));
  array_ = std::move(array);
  evicted_ = std::vector<double>();
  device_bytes = array_->device_bytes();
  host_bytes = 0;
  return absl::OkStatus();
}

absl::Status ResidentArray::Evict(Worker& worker) {
  const uint64_t bytes = length_ * sizeof(double);
  if (const uint64_t available = AvailableHostBytes(); bytes > available) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the device is full, and evicting an array needs %d bytes of host memory, of which %d are "
        "available",
        bytes, available));
  }
  std::vector<double> values(length_);
  RETURN_IF_ERROR(worker.arrays->Read(array_->span(), values));
  evicted_ = std::move(values);
  array_ = nullptr;
  host_bytes = bytes;
  return absl::OkStatus();
}

}  // namespace rankmux::server
