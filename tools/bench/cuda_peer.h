// What the benchmarks need to run a peer on the first CUDA device, in a context of their own. The
// libraries are loaded at run time, so rankmux starts without them. Failures are thrown.

#ifndef RANKMUX_TOOLS_BENCH_CUDA_PEER_H_
#define RANKMUX_TOOLS_BENCH_CUDA_PEER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "tools/bench/library.h"

namespace rankmux::tools {

class CudaPeer {
 public:
  template <class T>
  using DeviceArray = std::shared_ptr<T>;

  CudaPeer();

  // Zeroed.
  template <class T>
  DeviceArray<T> Allocate(size_t count) const {
    return std::static_pointer_cast<T>(AllocateBytes(count * sizeof(T)));
  }

  template <class Range, class T = Range::value_type>
  DeviceArray<T> Upload(const Range& values) const {
    DeviceArray<T> array = Allocate<T>(values.size());
    driver_.Check("cuMemcpyHtoD_v2", array.get(), values.data(), values.size() * sizeof(T));
    return array;
  }

  void Download(std::span<double> to, const double* from) const {
    driver_.Check("cuMemcpyDtoH_v2", to.data(), from, to.size_bytes());
  }

  // The mean time of what `launch` puts on the default stream, called back to back after a warm-up.
  double Seconds(const std::function<void()>& launch) const;

  // Calls a cuBLAS function with a handle before the arguments.
  template <class... Arguments>
  void Cublas(const char* function, Arguments... arguments) const {
    cublas_.Check(function, cublas_handle_, arguments...);
  }

 private:
  std::shared_ptr<void> AllocateBytes(size_t bytes) const;

  const Library driver_{"libcuda.so.1"};
  const Library cublas_{"libcublas.so.13"};
  void* cublas_handle_ = nullptr;
  void* start_ = nullptr;
  void* stop_ = nullptr;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_CUDA_PEER_H_
