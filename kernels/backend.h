// The boundary between the daemon and a back end. Each back end is a plug-in, so that one
// installation starts on any node, whichever drivers it has.

#ifndef RANKMUX_KERNELS_BACKEND_H_
#define RANKMUX_KERNELS_BACKEND_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/device.h"
#include "kernels/grid/engine.h"
#include "kernels/multiply/engine.h"
#include "kernels/triples/engine.h"

namespace rankmux {

// What one thread of the daemon computes with: an engine for each kind of work. Different workers
// run at the same time, so that the copies of one overlap the kernels of another.
//
// Engines answer kResourceExhausted if memory ran out, with a Shortage if it was the device's, and
// kInternal if the device is lost.
struct Worker {
  std::unique_ptr<grid::Engine> grid;
  std::unique_ptr<multiply::Engine> multiply;
  std::unique_ptr<triples::Engine> triples;
};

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

  // Whether the kernels are known to have run on hardware like this.
  virtual bool is_tested() const { return true; }

  // The number of workers that keeps the device busy.
  virtual int concurrency() const { return 1; }
  virtual Worker NewWorker() = 0;

  // Speeds up transfers from and to `memory` while the result lives. They work without it too.
  virtual std::shared_ptr<void> Pin(std::span<std::byte> /*memory*/) { return nullptr; }

  virtual uint64_t device_bytes() const { return 0; }

  // From now on, what would take device_bytes() past this is out of memory.
  virtual void LimitDeviceBytes(uint64_t /*bytes*/) {}

  virtual absl::StatusOr<Ceilings> MeasureCeilings() = 0;
};

// Raised with every change to this file or to an engine's interface.
inline constexpr int kPluginVersion = 6;

struct Plugin {
  int version = kPluginVersion;

  // The visible devices, or why there is none. It opens none of them.
  absl::StatusOr<std::vector<Device>> (*list_devices)() = nullptr;

  // Takes a Device::id. Call it before the process starts a thread.
  absl::StatusOr<std::unique_ptr<Backend>> (*open)(const std::string& id) = nullptr;
};

}  // namespace rankmux

// Defined by each plug-in, and all that it exports.
extern "C" const rankmux::Plugin rankmux_plugin;

#endif  // RANKMUX_KERNELS_BACKEND_H_
