#include "kernels/gpu/runtime.h"

#include <array>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/cpu_list.h"
#include "base/status.h"
#include "kernels/gpu/pool.h"
#include "kernels/gpu/vendor.h"

namespace rankmux::gpu {
namespace {

int opened_device = 0;

std::string BusIdOf(int device) {
  std::array<char, 32> address = {};
  (void)hipDeviceGetPCIBusId(address.data(), address.size(), device);
  return absl::AsciiStrToLower(address.data());
}

// Not every AMD GPU has a UUID, but each has an address on the bus. The partitions of an MI300
// differ in their PCI function, but ROCm 6.0 reports zero for all, so repeated addresses are
// numbered.
std::string IdOf(int device) {
  int twins = 0;
  for (int earlier = 0; earlier < device; ++earlier)
    twins += BusIdOf(earlier) == BusIdOf(device) ? 1 : 0;
  return "PCI-" + absl::StrReplaceAll(BusIdOf(device), {{".", "-"}, {":", "-"}}) +
         (twins > 0 ? absl::StrFormat("-%d", twins) : "");
}

// Linux lists a partitioned GPU only under PCI function zero.
std::string CpusNear(int device) {
  const std::string address = BusIdOf(device);
  return CpusNearDevice(address.substr(0, address.rfind('.')) + ".0");
}

// Fails unless this build has code for the device; HIP would end the process at a launch. An
// architecture name looks like "gfx90a:xnack-".
absl::Status CheckTarget([[maybe_unused]] const hipDeviceProp_t& properties) {
#if defined(__HIP_PLATFORM_AMD__)
  const std::string_view name = properties.gcnArchName, target = name.substr(0, name.find(':'));
  if (properties.warpSize != RANKMUX_WARP_SIZE) {
    return absl::UnavailableError(
        absl::StrFormat("%s has wavefronts of %d, and the kernels need %d; take an AMD Instinct",
                        properties.name, properties.warpSize, RANKMUX_WARP_SIZE));
  }
  if (!absl::StrContains(RANKMUX_HIP_TARGETS, target)) {
    return absl::UnavailableError(
        absl::StrFormat("%s is a %s, and this build is for %s; run the installation's "
                        "share/rankmux/hip/build.sh %s",
                        properties.name, target, RANKMUX_HIP_TARGETS, target));
  }
#endif
  return absl::OkStatus();
}

void* AcquireSlab(size_t bytes) {
  UseDevice();
  void* slab = nullptr;
  if (hipMalloc(&slab, bytes) == hipSuccess) return slab;
  (void)hipGetLastError();
  return nullptr;
}

// Our own pool, because HIP marks its memory pools as beta.
Pool& pool = *new Pool(AcquireSlab, [](void* slab) { (void)hipFree(slab); });

}  // namespace

absl::StatusOr<std::vector<Device>> ListDevices() {
  int count = 0, driver = 0;
  const hipError_t error = hipGetDeviceCount(&count);
  std::string failure = absl::StrFormat("HIP finds no GPU (%s)", hipGetErrorString(error));
  (void)hipDriverGetVersion(&driver);
  std::vector<Device> devices;
  for (int i = 0; i < count; ++i) {
    hipDeviceProp_t properties = {};
    if (const hipError_t cause = hipGetDeviceProperties(&properties, i); cause != hipSuccess) {
      failure = hipGetErrorString(cause);
    } else if (const absl::Status fit = CheckTarget(properties); !fit.ok()) {
      failure = fit.message();
    } else {
      devices.push_back({.id = IdOf(i),
                         .name = properties.name,
                         .memory_bytes = properties.totalGlobalMem,
                         .driver = absl::StrFormat("HIP %d", driver),
                         .compute_mode = "default",
                         .cpus = CpusNear(i)});
    }
  }
  if (devices.empty()) return absl::UnavailableError(failure);
  return devices;
}

absl::StatusOr<DeviceInfo> OpenDevice(const std::string& id) {
  int count = 0;
  hipError_t error = hipGetDeviceCount(&count);
  for (opened_device = 0; opened_device < count && IdOf(opened_device) != id;) ++opened_device;
  hipDeviceProp_t properties = {};
  if (error == hipSuccess) error = hipSetDevice(opened_device);
  if (error == hipSuccess) error = hipGetDeviceProperties(&properties, opened_device);
  if (error != hipSuccess) return absl::UnavailableError(hipGetErrorString(error));
  RETURN_IF_ERROR(CheckTarget(properties));
  return DeviceInfo{.name = properties.name,
                    .multiprocessors = properties.multiProcessorCount,
                    .cpus = CpusNear(opened_device)};
}

void UseDevice() {
  [[maybe_unused]] thread_local const hipError_t once = hipSetDevice(opened_device);
}

uint64_t FreeBytes() {
  UseDevice();
  size_t unreserved = 0, total = 0;
  (void)hipMemGetInfo(&unreserved, &total);
  return unreserved + pool.idle_bytes();
}

void Stream::Transfer(const Copies& copies, Route route) { TransferEach(copies, route); }

void* Memory::Allocate(Stream& /*stream*/, size_t bytes) { return pool.Allocate(bytes); }

void Memory::Free(void* data) { pool.Free(data); }

}  // namespace rankmux::gpu
