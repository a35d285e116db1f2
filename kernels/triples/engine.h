#ifndef RANKMUX_KERNELS_TRIPLES_ENGINE_H_
#define RANKMUX_KERNELS_TRIPLES_ENGINE_H_

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/triples/host_tensors.h"
#include "kernels/triples/sweep.h"

namespace rankmux::triples {

// Computes the energies of one job on a back end. While loaded, it holds all the device memory that
// it will need. Any thread may use it, but only one at a time.
class Calculator {
 public:
  virtual ~Calculator() = default;

  virtual BoxShape box_shape() const = 0;

  // Whether the tensors stay in host memory, and cross the bus box by box.
  virtual bool streamed() const { return false; }

  // Whether the device holds a copy of all that it needs. If so, the caller may release the host's
  // copy until it calls Unload.
  virtual bool has_copy() const { return false; }

  virtual uint64_t device_bytes() const { return 0; }

  // Frees the device's memory. If has_copy(), it first writes the tensors back to `host_tensors`.
  virtual absl::Status Unload(HostTensors& /*host_tensors*/) { return absl::OkStatus(); }

  // Undoes Unload. The shape of the boxes stays, and so do the bits of the results.
  virtual absl::Status Reload(const std::shared_ptr<const HostTensors>& /*host_tensors*/) {
    return absl::OkStatus();
  }

  // Computes boxes of its shape until the sweep hands out no more.
  virtual absl::Status Advance(Sweep& sweep) = 0;
};

// The (T) and (cT) energies of a back end, for one thread.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "triples";

  // `host_tensors` must be sealed. The Calculator takes at most `device_bytes` of a
  // GPU's memory.
  virtual absl::StatusOr<std::unique_ptr<Calculator>> Load(
      std::shared_ptr<const HostTensors> host_tensors, uint64_t device_bytes) = 0;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_ENGINE_H_
