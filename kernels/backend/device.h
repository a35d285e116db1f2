#ifndef RANKMUX_KERNELS_BACKEND_DEVICE_H_
#define RANKMUX_KERNELS_BACKEND_DEVICE_H_

#include <cstdint>
#include <string>

namespace rankmux {

// A device as a back end finds it, without opening it.
struct Device {
  std::string id;  // Tells the devices of a node apart, and is fit for a file name.
  std::string name;

  bool is_gpu() const { return memory_bytes > 0; }

  // The rest is set only for a GPU.
  uint64_t memory_bytes = 0;
  std::string driver;
  std::string compute_mode;  // "default", "exclusive" or "prohibited".
  int fp32_per_fp64 = 0;     // The ratio of their peak rates, if it is known.
  std::string cpus;          // The nearest, as for ParseCpuList. Empty if they are not known.

  // For an OpenCL device: its vendor's own back end, which is faster.
  std::string better_backend;

  // The id that release 1.0.0 gave this device, if it differs from `id`.
  std::string former_id;

  // Listing it has started the driver with other devices too, so only a new process can open it.
  bool needs_new_process = false;
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_DEVICE_H_
