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
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_DEVICE_H_
