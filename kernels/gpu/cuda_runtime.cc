#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "kernels/gpu/cuda_error.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {
namespace {

// Without a threshold the pool returns its memory to the driver at every synchronisation.
cudaError_t KeepPoolMemory() {
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = UINT64_MAX;
  const cudaError_t error = cudaDeviceGetDefaultMemPool(&pool, 0);
  if (error != cudaSuccess) return error;
  return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

// As nvidia-smi and CUDA_VISIBLE_DEVICES spell it.
std::string IdOf(const cudaDeviceProp& properties) {
  std::string uuid = absl::BytesToHexString({properties.uuid.bytes, sizeof properties.uuid});
  for (const int position : {20, 16, 12, 8}) uuid.insert(position, "-");
  return (absl::StrContains(properties.name, " MIG ") ? "MIG-" : "GPU-") + uuid;
}

int Attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, device);
  return value;
}

}  // namespace

absl::StatusOr<std::vector<Device>> ListDevices() {
  int driver = 0, count = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0) {
    return absl::UnavailableError("no NVIDIA driver is installed");
  }
  std::string failure = cudaGetErrorString(cudaGetDeviceCount(&count));
  if (driver < CUDART_VERSION) {
    failure += absl::StrFormat(" (the driver has CUDA %d, and rankmux needs %d)", driver / 1000,
                               CUDART_VERSION / 1000);
  }
  std::vector<Device> devices;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties = {};
    if (const cudaError_t error = cudaGetDeviceProperties(&properties, i); error != cudaSuccess) {
      failure = cudaGetErrorString(error);
    } else if (properties.major < 8) {
      failure = absl::StrFormat("%s has compute capability %d.%d, and rankmux needs 8.0",
                                properties.name, properties.major, properties.minor);
    } else {
      const int mode = Attribute(cudaDevAttrComputeMode, i);
      devices.push_back(
          {.id = IdOf(properties),
           .name = properties.name,
           .memory_bytes = properties.totalGlobalMem,
           .driver = absl::StrFormat("CUDA %d.%d", driver / 1000, driver % 1000 / 10),
           .compute_mode = mode == cudaComputeModeDefault      ? "default"
                           : mode == cudaComputeModeProhibited ? "prohibited"
                                                               : "exclusive",
           .fp32_per_fp64 = Attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, i)});
    }
  }
  if (devices.empty()) return absl::UnavailableError(failure);
  return devices;
}

absl::StatusOr<DeviceInfo> OpenDevice(const std::string& id) {
  // Makes it device 0, which every thread uses without being told.
  setenv("CUDA_VISIBLE_DEVICES", id.c_str(), 1);
  cudaDeviceProp properties = {};
  cudaError_t error = cudaGetDeviceProperties(&properties, 0);
  if (error == cudaSuccess && IdOf(properties) != id) error = cudaErrorInvalidDevice;
  if (error == cudaSuccess) error = cudaSetDevice(0);
  if (error == cudaSuccess) error = KeepPoolMemory();
  if (error == cudaErrorDevicesUnavailable &&
      Attribute(cudaDevAttrComputeMode, 0) == cudaComputeModeExclusiveProcess) {
    return absl::UnavailableError(
        "the GPU is in exclusive mode, and another process holds it; `rankmux doctor` names it");
  }
  if (error != cudaSuccess) return absl::UnavailableError(cudaGetErrorString(error));
  return DeviceInfo{properties.name, properties.multiProcessorCount};
}

std::shared_ptr<void> PinHostMemory(std::span<std::byte> memory) {
  if (cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  return {memory.data(), cudaHostUnregister};
}

uint64_t FreeBytes() {
  size_t unreserved = 0, total = 0;
  uint64_t in_pool = 0;
  cudaMemPool_t pool = nullptr;
  cudaMemGetInfo(&unreserved, &total);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &in_pool);
  return unreserved + in_pool - std::min(in_pool, AllocatedBytes());
}

Stream::Stream(int urgency) {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  // CUDA takes lower numbers first, and clamps them to the device's range.
  Check(*this, cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, kBackground - urgency),
        "creating a stream");
  Check(*this, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  stream_ = stream;
  event_ = event;
}

Stream::~Stream() {
  cudaEventDestroy(static_cast<cudaEvent_t>(event_));
  cudaStreamDestroy(Native(*this));
}

void Stream::Transfer(void* to, const void* from, size_t bytes, Route route) {
  if (!ok() || bytes == 0) return;
  const cudaMemcpyKind kind = route == Route::kToDevice ? cudaMemcpyHostToDevice
                              : route == Route::kToHost ? cudaMemcpyDeviceToHost
                                                        : cudaMemcpyDeviceToDevice;
  Check(*this, cudaMemcpyAsync(to, from, bytes, kind, Native(*this)), "a copy");
}

void Stream::Transfer(const Copies& copies, Route route) {
  const size_t count = copies.bytes.size();
  if (!ok() || count == 0) return;
  if (count == 1) return Transfer(copies.targets[0], copies.sources[0], copies.bytes[0], route);
  cudaMemcpyAttributes in_order = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
  size_t first = 0;
  Check(*this,
        cudaMemcpyBatchAsync(copies.targets.data(), copies.sources.data(), copies.bytes.data(),
                             count, &in_order, &first, 1, Native(*this)),
        "a batch of copies");
}

void Stream::Clear(void* data, size_t bytes) {
  if (!ok() || bytes == 0) return;
  Check(*this, cudaMemsetAsync(data, 0, bytes, Native(*this)), "zeroing");
}

void Stream::Follow(Stream& other) {
  Fail(other.status_);
  auto* event = static_cast<cudaEvent_t>(other.event_);
  Check(*this, cudaEventRecord(event, Native(other)), "recording an event");
  Check(*this, cudaStreamWaitEvent(Native(*this), event), "waiting for an event");
}

absl::Status Stream::Synchronize() {
  Check(*this, cudaStreamSynchronize(Native(*this)), "a kernel or a copy");
  return std::exchange(status_, absl::OkStatus());
}

Mark::Mark() { cudaEventCreate(reinterpret_cast<cudaEvent_t*>(&event_)); }
Mark::~Mark() { cudaEventDestroy(static_cast<cudaEvent_t>(event_)); }

void Mark::Set(Stream& stream) {
  Check(stream, cudaEventRecord(static_cast<cudaEvent_t>(event_), Native(stream)),
        "recording an event");
}

double Mark::SecondsSince(const Mark& earlier) const {
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(earlier.event_),
                       static_cast<cudaEvent_t>(event_));
  return 1e-3 * milliseconds;
}

void* Memory::Allocate(Stream& stream, size_t bytes) {
  void* data = nullptr;
  const cudaError_t error = cudaMallocAsync(&data, bytes, Native(stream));
  if (error == cudaSuccess) return data;
  if (error != cudaErrorMemoryAllocation) Check(stream, error, "allocating memory");
  cudaGetLastError();
  return nullptr;
}

void Memory::Free(void* data) { cudaFreeAsync(data, cudaStreamPerThread); }

}  // namespace rankmux::gpu
