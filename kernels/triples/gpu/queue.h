#ifndef RANKMUX_KERNELS_TRIPLES_GPU_QUEUE_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_QUEUE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "kernels/gpu/arena.h"
#include "kernels/triples/gpu/device_box.h"
#include "kernels/triples/gpu/plan.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples::gpu {

// A stream with the device memory to compute one box at a time. It has the lowest priority, so
// other work can start whenever a thread block of the products ends, about every 100 microseconds.
class Queue {
 public:
  explicit Queue(const Plan& plan);

  uint64_t device_bytes() const { return memory_.bytes(); }
  absl::Status Synchronize() { return stream_.Synchronize(); }

  // `work` lacks its scratch and its partials. If the plan is streamed, its panels are the host's.
  void Start(DeviceBox work);

  // Waits for the box, if there is one, and adds it to the sweep.
  absl::Status Finish(Sweep& sweep);

 private:
  struct Buffer {
    double* data = nullptr;
    Records holds;
  };

  // Points a panel of `work` to its buffer, and uploads what is streamed. Returns whether the
  // buffer had other records before.
  bool Stage(DeviceBox& work, Role first, Role second);

  const Plan plan_;
  Stream stream_{Stream::kBackground};
  Arena memory_;
  std::vector<double> results_;
  double *scratch_, *partials_;
  Buffer buffers_[3][3];
  std::optional<Box> box_;
};

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_QUEUE_H_
