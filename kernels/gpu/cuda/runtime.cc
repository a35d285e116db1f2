#include "kernels/gpu/runtime.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/cpu_list.h"
#include "base/status.h"
#include "kernels/gpu/cuda/support.h"
#include "kernels/gpu/vendor.h"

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

// The GPU's UUID, as nvidia-smi and CUDA_VISIBLE_DEVICES spell it.
std::string IdOf(const cudaDeviceProp& properties) {
  std::string uuid = absl::BytesToHexString({properties.uuid.bytes, sizeof properties.uuid});
  for (const int position : {20, 16, 12, 8}) uuid.insert(position, "-");
  return (absl::StrContains(properties.name, " MIG ") ? "MIG-" : "GPU-") + uuid;
}

// Such as 12080 for CUDA 12.8. Zero without a driver.
int DriverVersion() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

int Attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  cudaDeviceGetAttribute(&value, attribute, device);
  return value;
}

std::string CpusNear(const cudaDeviceProp& properties) {
  return CpusNearDevice(absl::StrFormat("%04x:%02x:%02x.0", properties.pciDomainID,
                                        properties.pciBusID, properties.pciDeviceID));
}

absl::Status CheckDevice(const cudaDeviceProp& properties) {
  if (properties.memoryPoolsSupported == 0) {
    return absl::UnavailableError(absl::StrFormat(
        "%s has no memory pools; for a virtual GPU, have unified memory enabled", properties.name));
  }
  return CheckGpu({properties.name, 10 * properties.major + properties.minor,
                   properties.sharedMemPerBlockOptin},
                  {DriverVersion(), CUDART_VERSION}, std::array{RANKMUX_CUDA_TARGETS});
}

}  // namespace

absl::StatusOr<std::vector<Device>> ListDevices() {
  const int driver = DriverVersion();
  RETURN_IF_ERROR(CheckDriver({driver, CUDART_VERSION}));
  int count = 0;
  std::string failure = cudaGetErrorString(cudaGetDeviceCount(&count));
  std::vector<Device> devices;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties = {};
    if (const cudaError_t error = cudaGetDeviceProperties(&properties, i); error != cudaSuccess) {
      failure = cudaGetErrorString(error);
    } else if (const absl::Status fit = CheckDevice(properties); !fit.ok()) {
      failure = fit.message();
    } else {
      const int mode = Attribute(cudaDevAttrComputeMode, i);
      devices.push_back({.id = IdOf(properties),
                         .name = properties.name,
                         .memory_bytes = properties.totalGlobalMem,
                         .driver = absl::StrFormat("CUDA %d.%d", driver / 1000, driver % 1000 / 10),
                         .compute_mode = mode == cudaComputeModeDefault      ? "default"
                                         : mode == cudaComputeModeProhibited ? "prohibited"
                                                                             : "exclusive",
                         .fp32_per_fp64 = Attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, i),
                         .cpus = CpusNear(properties),
                         .needs_new_process = count > 1});
    }
  }
  if (devices.empty()) return absl::UnavailableError(failure);
  return devices;
}

absl::StatusOr<DeviceInfo> OpenDevice(const std::string& id) {
  // Makes the chosen GPU device 0, which is the default device of every thread. The driver reads
  // this only as it starts; see Device::needs_new_process.
  setenv("CUDA_VISIBLE_DEVICES", id.c_str(), 1);
  cudaDeviceProp properties = {};
  cudaError_t error = cudaGetDeviceProperties(&properties, 0);
  if (error == cudaSuccess && IdOf(properties) != id) error = cudaErrorInvalidDevice;
  if (error == cudaSuccess) RETURN_IF_ERROR(CheckDevice(properties));
  if (error == cudaSuccess) error = cudaSetDevice(0);
  if (error == cudaSuccess) error = KeepPoolMemory();
  if (error == cudaErrorDevicesUnavailable &&
      Attribute(cudaDevAttrComputeMode, 0) == cudaComputeModeExclusiveProcess) {
    return absl::UnavailableError(
        "the GPU is in exclusive mode, and another process holds it; `rankmux doctor` names it");
  }
  if (error != cudaSuccess) return absl::UnavailableError(cudaGetErrorString(error));
  return DeviceInfo{properties.name, properties.multiProcessorCount, properties.major == 9,
                    Attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, 0),
                    CpusNear(properties)};
}

void UseDevice() {}

uint64_t FreeBytes() {
  size_t unreserved = 0, total = 0;
  uint64_t in_pool = 0;
  cudaMemPool_t pool = nullptr;
  cudaMemGetInfo(&unreserved, &total);
  cudaDeviceGetDefaultMemPool(&pool, 0);
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &in_pool);
  return unreserved + in_pool - std::min(in_pool, AllocatedBytes());
}

void Stream::Transfer(const Copies& copies, Route route) {
  const size_t count = copies.bytes.size();
  static const bool has_batches = DriverVersion() >= 12080;
  if (!ok() || count < 2 || !has_batches) return TransferEach(copies, route);
  cudaMemcpyAttributes in_order = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
  size_t first = 0, failed = 0;
  Check(*this,
        cudaMemcpyBatchAsync(const_cast<void**>(copies.targets.data()),
                             const_cast<void**>(copies.sources.data()),
                             const_cast<size_t*>(copies.bytes.data()), count, &in_order, &first, 1,
                             &failed, Native(*this)),
        "a batch of copies");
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
