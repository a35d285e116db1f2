#ifndef RANKMUX_KERNELS_GPU_DEVICE_HEARTBEAT_H_
#define RANKMUX_KERNELS_GPU_DEVICE_HEARTBEAT_H_

#include <cstdint>
#include <utility>

#include "kernels/backend/heartbeat.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

// A heartbeat that kernels can give too, since a single launch may rightly run for hours. They
// increment a counter in device memory with Beat, of kernels/gpu/device.h or of OpenCL's prelude.
// Poll copies the counter on a stream of its own, which needs no room among the thread blocks.
class DeviceHeartbeat final : public Heartbeat {
 public:
  DeviceHeartbeat() {
    stream_.Zero(counter(), 1);
    stream_.Synchronize().IgnoreError();
  }

  // For kernels. Null if the device had no room for it.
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
