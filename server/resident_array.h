#ifndef RANKMUX_SERVER_RESIDENT_ARRAY_H_
#define RANKMUX_SERVER_RESIDENT_ARRAY_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "server/residency.h"
#include "server/scheduler.h"

namespace rankmux::server {

// A pack or an accumulator. While it is evicted, its values lie in host memory.
class ResidentArray final : public Resident {
 public:
  Turns& turns() { return turns_; }

  // These are for a job whose turn it is. Only array() needs a Fetch first.
  int64_t length() const { return length_; }
  multiply::Array& array() { return *array_; }
  absl::Status Grow(Worker& worker, int64_t length);

 private:
  absl::Status Load(Worker& worker) override;
  absl::Status Evict(Worker& worker) override;

  Turns turns_;
  int64_t length_ = 0;
  std::unique_ptr<multiply::Array> array_;
  std::vector<double> evicted_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_RESIDENT_ARRAY_H_
