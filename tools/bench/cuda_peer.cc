#include "tools/bench/cuda_peer.h"

#include <algorithm>

namespace rankmux::tools {

CudaPeer::CudaPeer() {
  int device = 0;
  void* context = nullptr;
  driver_.Check("cuInit", 0U);
  driver_.Check("cuDeviceGet", &device, 0);
  driver_.Check("cuDevicePrimaryCtxRetain", &context, device);
  driver_.Check("cuCtxSetCurrent", context);
  driver_.Check("cuEventCreate", &start_, 0U);
  driver_.Check("cuEventCreate", &stop_, 0U);
  cublas_.Check("cublasCreate_v2", &cublas_handle_);
}

std::shared_ptr<void> CudaPeer::AllocateBytes(size_t bytes) const {
  void* data = nullptr;
  driver_.Check("cuMemAlloc_v2", &data, std::max<size_t>(1, bytes));
  const std::shared_ptr<void> owner(
      data, [this](void* memory) { driver_.Call<int>("cuMemFree_v2", memory); });
  driver_.Check("cuMemsetD8_v2", data, uint8_t{0}, bytes);
  return owner;
}

double CudaPeer::Seconds(const std::function<void()>& launch) const {
  const auto mean = [&](int calls) {
    float milliseconds = 0;
    driver_.Check("cuEventRecord", start_, nullptr);
    for (int i = 0; i < calls; ++i) launch();
    driver_.Check("cuEventRecord", stop_, nullptr);
    driver_.Check("cuEventSynchronize", stop_);
    driver_.Check("cuEventElapsedTime", &milliseconds, start_, stop_);
    return 1e-3 * milliseconds / calls;
  };
  mean(1);
  return mean(static_cast<int>(std::clamp(0.02 / mean(1), 2.0, 100.0)));
}

}  // namespace rankmux::tools
