// The boundary between the daemon and a back end. Each back end is a plug-in, so that one
// installation starts on any node, whichever drivers it has.

#ifndef RANKMUX_KERNELS_BACKEND_BACKEND_H_
#define RANKMUX_KERNELS_BACKEND_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/backend/device.h"
#include "kernels/backend/worker.h"

namespace rankmux {

// The measured peak rates of a device, for benchmarks.
struct Ceilings {
  double fmas_per_second = 0;
  double bus_bytes_per_second = 0;     // Zero if the back end computes in host memory.
  double matrix_fmas_per_second = 0;   // On the tensor cores, if there are any.
  double memory_bytes_per_second = 0;  // Read and written. Zero for host memory.
};

// Thread-safe. It must outlive its workers and all that they have made.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string device_name() const = 0;

  // As in Device.
  virtual int fp32_per_fp64() const { return 0; }
  virtual std::string cpus() const { return ""; }

  // Whether the kernels are known to have run on hardware like this.
  virtual bool is_tested() const { return true; }

  // The kinds of work that its workers have engines for, sorted by name.
  virtual std::vector<std::string> kinds() const = 0;

  // The number of workers that keeps the device busy.
  virtual int concurrency() const { return 1; }
  virtual Worker NewWorker() = 0;

  // Asked after an engine has failed with kInternal: false if the device can do no more work until
  // the process has been restarted.
  virtual bool IsDeviceUsable() { return true; }

  // Speeds up transfers from and to `memory` while the result lives. They work without it too.
  virtual std::shared_ptr<void> Pin(std::span<std::byte> /*memory*/) { return nullptr; }

  // The device memory that is allocated now.
  virtual uint64_t device_bytes() const { return 0; }

  // From now on, an allocation that would take device_bytes() past `bytes` fails with a Shortage.
  virtual void LimitDeviceBytes(uint64_t /*bytes*/) {}

  virtual absl::StatusOr<Ceilings> MeasureCeilings() = 0;
};

// Raised with every change to this folder's interfaces or to that of an existing engine. A new kind
// of work is no such change.
inline constexpr int kPluginVersion = 10;

struct Plugin {
  int version = kPluginVersion;

  // The visible devices, or why there is none. It opens none of them.
  absl::StatusOr<std::vector<Device>> (*list_devices)() = nullptr;

  // Takes a Device::id. Call it before the process starts a thread.
  absl::StatusOr<std::unique_ptr<Backend>> (*open)(const std::string& id) = nullptr;

  // Loads each library of the vendor's that it uses, and returns its path by its name. Null if it
  // uses none.
  std::map<std::string, absl::StatusOr<std::string>> (*find_libraries)() = nullptr;
};

}  // namespace rankmux

// Defined by each plug-in, and all that it exports.
extern "C" const rankmux::Plugin rankmux_plugin;

#endif  // RANKMUX_KERNELS_BACKEND_BACKEND_H_
