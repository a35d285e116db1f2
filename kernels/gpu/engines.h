#ifndef RANKMUX_KERNELS_GPU_ENGINES_H_
#define RANKMUX_KERNELS_GPU_ENGINES_H_

#include "kernels/backend/worker.h"
#include "kernels/gpu/device_heartbeat.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// What a GPU back end gives each of its engines. The device is open.
struct EngineContext {
  const DeviceInfo& device;
  DeviceHeartbeat& heartbeat;
};

using Engines = EngineRegistry<EngineContext>;

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ENGINES_H_
