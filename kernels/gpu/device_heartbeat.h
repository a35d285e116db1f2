#ifndef RANKMUX_KERNELS_GPU_DEVICE_HEARTBEAT_H_
#define RANKMUX_KERNELS_GPU_DEVICE_HEARTBEAT_H_

#include <cstdint>
#include <utility>

#include "kernels/backend/heartbeat.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// A Heartbeat that running kernels can also signal, since a healthy launch may run for hours.
// Kernels increment a counter in device memory by calling Beat (in kernels/gpu/device.h or OpenCL's
// prelude). Poll reads the counter with a copy on its own stream, which works even while thread
// blocks fill the device.
class DeviceHeartbeat final : public Heartbeat {
 public:
  DeviceHeartbeat() {
    stream_.Zero(counter(), 1);
    stream_.Synchronize().IgnoreError();
  }

  // The counter to pass to kernels. Null if it could not be allocated.
  uint32_t* counter() const { return static_cast<uint32_t*>(memory_.data()); }

  bool Poll() override {
    if (Heartbeat::Poll()) return true;
    if (counter() == nullptr) return false;
    uint32_t count = 0;
    stream_.Download(&count, counter(), 1);
    return stream_.Synchronize().ok() && std::exchange(last_count_, count) != count;
  }

 private:
  Stream stream_;
  const Memory memory_{stream_, sizeof(uint32_t)};
  uint32_t last_count_ = 0;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_DEVICE_HEARTBEAT_H_
