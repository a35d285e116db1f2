// The bulk data of one request. A v1::Region lies in a segment or in an array, and a handler says
// only where its engine wants the values: on the host or on the device. If they lie in the other
// place, they are copied there before the job runs, and outputs are copied back afterwards.

#ifndef RANKMUX_SERVER_SESSION_OPERANDS_H_
#define RANKMUX_SERVER_SESSION_OPERANDS_H_

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bulk_vector.h"
#include "base/in_parallel.h"
#include "base/status.h"
#include "kernels/backend/worker.h"
#include "proto/rankmux.pb.h"
#include "server/groups/group.h"
#include "server/session/handle_table.h"
#include "server/session/resident_array.h"
#include "server/session/segment.h"

namespace rankmux::server {

enum class Access : uint8_t {
  kRead,
  kOverwrite,  // All of it is written, and none of it read.
  kUpdate,
};

// An operand that lies on the device, or that an engine wants there.
class Operand {
 public:
  // Where the engine finds it, while its job is running.
  DeviceSpan on_device() const { return on_device_; }

  // Whether both lie in the same array, and have an element in common.
  bool Overlaps(const Operand& other) const;

  ResidentArray* array() const { return array_.get(); }  // Null if it lies in a segment.
  bool is_written() const { return access_ != Access::kRead; }

 private:
  friend class Operands;

  static constexpr uint64_t kWholeArray = UINT64_MAX;

  absl::Status Stage(Worker& worker);
  absl::Status WriteBack(Worker& worker) const;

  std::string_view field_;
  Access access_ = Access::kRead;
  std::shared_ptr<ResidentArray> array_;
  uint64_t offset_ = 0, length_ = kWholeArray;  // Within the array, in doubles.

  std::span<double> on_host_;  // In a segment or in `host_copy_`. Empty if nothing is copied.
  DeviceSpan on_device_;       // In the array or in `device_copy_`.
  BulkVector<double> host_copy_;
  std::unique_ptr<DeviceArray> device_copy_;
};

// Resolves the regions of one request, and keeps their segments and arrays alive. The first error
// sticks, and later results are empty, so a handler checks status() once, at the end. Results stay
// valid when this object is moved. Each `field`, which names a region in errors, is a constant.
class Operands {
 public:
  // `group` is the request's, or zero.
  explicit Operands(const HandleTable& handles, uint64_t group = 0);

  // Doubles that an engine wants in host memory. If they lie in an array, the result is a buffer
  // that holds their values only while the job is running.
  std::span<double> OnHost(std::string_view field, const v1::Region& region, Access access);

  // Doubles that an engine wants on the device: a region, or the whole of an array.
  const Operand& OnDevice(std::string_view field, const v1::Region& region, Access access);
  const Operand& OnDevice(std::string_view field, uint64_t array, Access access);

  // Records, such as tasks, which can lie only in a segment. The client may change them at any
  // time.
  template <class T>
  std::span<T> InSegment(std::string_view field, const v1::Region& region) {
    const Segment* segment = FindSegment(field, region);
    if (segment == nullptr) return {};
    const absl::StatusOr<std::span<T>> view = segment->View<T>(field, region);
    status_ = view.status();
    return view.value_or(std::span<T>());
  }

  // A private copy of such records, for a handler that validates them.
  template <class T, class Vector = std::vector<T>>
  Vector Copy(std::string_view field, const v1::Region& region, size_t max_size) {
    const std::span<const T> view = InSegment<const T>(field, region);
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

  // The operands that involve the device. If there are none, the results can be used without a job.
  const std::list<Operand>& on_device() const { return on_device_; }

  // Whether Stage may refuse a slice, or has something to copy.
  bool needs_staging() const;

  // For a running job. Stage checks the slices against their arrays' present lengths, and copies
  // the inputs to where they are wanted. WriteBack copies the outputs to where they belong.
  absl::Status Stage(Worker& worker);
  absl::Status WriteBack(Worker& worker) const;
  void FreeDeviceCopies();

 private:
  // Null for an empty region, and after an error.
  const Segment* FindSegment(std::string_view field, const v1::Region& region);

  // Looks up a handle of this session, or of a member of the group.
  template <class T>
  absl::StatusOr<std::shared_ptr<T>> Find(std::string_view field, uint32_t member,
                                          uint64_t handle) const;

  Operand& Add(std::string_view field, Access access);
  absl::Status FindSlice(const v1::Region& region, Operand& operand) const;

  const HandleTable& handles_;
  std::shared_ptr<Group> group_;
  std::vector<std::shared_ptr<Segment>> segments_;
  std::list<Operand> on_device_;
  absl::Status status_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_OPERANDS_H_
