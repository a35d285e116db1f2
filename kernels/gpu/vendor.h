// The runtime API of CUDA or of HIP, which differ in the prefix of their names and in little else.

#ifndef RANKMUX_KERNELS_GPU_VENDOR_H_
#define RANKMUX_KERNELS_GPU_VENDOR_H_

#include <string>

#include "kernels/gpu/arena.h"
#include "kernels/gpu/runtime.h"

#if defined(RANKMUX_HIP)
#include <hip/hip_runtime_api.h>
#define RANKMUX_API(name) hip##name
#else
#include <cuda_runtime_api.h>
#define RANKMUX_API(name) cuda##name
#endif

namespace rankmux::gpu {

// Makes the opened device the calling thread's current device.
void UseDevice();

// Fails `stream` unless `error` is success.
inline void Check(Stream& stream, RANKMUX_API(Error_t) error, const char* what) {
  if (error == RANKMUX_API(Success)) return;
  (void)RANKMUX_API(GetLastError)();  // Clears the error, or the next launch would report it.
  stream.Fail({error == RANKMUX_API(ErrorMemoryAllocation) ? absl::StatusCode::kResourceExhausted
                                                           : absl::StatusCode::kInternal,
               std::string(what) + " failed on the GPU: " + RANKMUX_API(GetErrorString)(error)});
}

inline RANKMUX_API(Stream_t) Native(const Stream& stream) {
  UseDevice();
  return static_cast<RANKMUX_API(Stream_t)>(stream.native());
}

// An algorithm of CUB or rocPRIM is called twice: without storage, to learn how much it needs, and
// then with it.
template <class Algorithm>
void RunWithStorage(Stream& stream, Arena& scratch, const char* what, Algorithm algorithm) {
  size_t bytes = 0;
  Check(stream, algorithm(nullptr, bytes), what);
  void* storage = scratch.Allocate<std::byte>(stream, bytes);
  if (stream.ok()) Check(stream, algorithm(storage, bytes), what);
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_VENDOR_H_
