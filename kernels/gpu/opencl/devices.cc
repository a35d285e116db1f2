// Finds the OpenCL devices that can do the work, and opens one.

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/cpu_list.h"
#include "base/status.h"
#include "kernels/gpu/opencl/context.h"

namespace rankmux::gpu {
namespace {

// Returns the items that query(capacity, items, count found) gives. The first call counts them.
template <class T, class Query>
std::vector<T> QueryAll(Query query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<T> items(count);
  query(count, items.data(), nullptr);
  return items;
}

std::vector<cl_device_id> AllDevices() {
  // The loader that we ship would look in the folder that it was built for.
  setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors", 0);
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : QueryAll<cl_platform_id>(clGetPlatformIDs)) {
    const auto devices =
        QueryAll<cl_device_id>([&](cl_uint count, cl_device_id* ids, cl_uint* found) {
          return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, found);
        });
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

bool IsGpu(cl_device_id device) {
  return (InfoOf<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
}

// Such as "0000:3b:00.0", or empty. Drivers without the Khronos extension have their own.
std::string BusIdOf(cl_device_id device) {
  constexpr cl_device_info kNvidiaBus = 0x4008, kNvidiaSlot = 0x4009, kNvidiaDomain = 0x400a,
                           kAmdTopology = 0x4037;
  const auto has = [extensions = TextOf(device, CL_DEVICE_EXTENSIONS)](const char* name) {
    return absl::StrContains(extensions, name);
  };
  std::array<cl_uint, 4> address = {};  // Domain, bus, device and function.
  if (has("cl_khr_pci_bus_info")) {
    address = InfoOf<decltype(address)>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
  } else if (has("cl_nv_device_attribute_query")) {
    const auto slot = InfoOf<cl_uint>(device, kNvidiaSlot);
    address = {InfoOf<cl_uint>(device, kNvidiaDomain), InfoOf<cl_uint>(device, kNvidiaBus),
               slot / 8, slot % 8};
  } else if (has("cl_amd_device_attribute_query")) {
    const auto topology = InfoOf<std::array<cl_uchar, 24>>(device, kAmdTopology);
    address = {0, topology[21], topology[22], topology[23]};
  } else {
    return "";
  }
  return absl::StrFormat("%04x:%02x:%02x.%x", address[0], address[1], address[2], address[3]);
}

std::string UuidOf(cl_device_id device) {
  if (!absl::StrContains(TextOf(device, CL_DEVICE_EXTENSIONS), "cl_khr_device_uuid")) return "";
  const auto uuid = InfoOf<std::array<char, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR);
  return absl::BytesToHexString({uuid.data(), uuid.size()});
}

// The id of release 1.0.0: the UUID, or else the index. An index is a poor id, since ranks that
// each see only their own GPU all have the same.
std::string FormerIdOf(cl_device_id device, size_t index) {
  if (!IsGpu(device)) return absl::StrFormat("opencl-%d", index);
  return "OCL-" + (UuidOf(device).empty() ? std::to_string(index) : UuidOf(device));
}

// A GPU without a UUID is named by its PCI address. AMD's extension omits the domain, so repeated
// addresses are numbered.
std::string IdOf(const std::vector<cl_device_id>& all, size_t index) {
  cl_device_id device = all[index];
  const std::string address = BusIdOf(device);
  const bool has_uuid = UuidOf(device).find_first_not_of('0') != std::string::npos;
  if (!IsGpu(device) || has_uuid || address.empty()) return FormerIdOf(device, index);
  const auto twins = std::ranges::count(std::span(all).first(index), address, BusIdOf);
  return "OCL-" + absl::StrReplaceAll(address, {{".", "-"}, {":", "-"}}) +
         (twins > 0 ? absl::StrFormat("-%d", twins) : "");
}

std::string BetterBackendOf(cl_device_id device) {
  constexpr cl_uint kNvidia = 0x10de, kAmd = 0x1002;
  const auto vendor = InfoOf<cl_uint>(device, CL_DEVICE_VENDOR_ID);
  return vendor == kNvidia ? "cuda" : vendor == kAmd ? "hip" : "";
}

absl::Status CheckFit(cl_device_id device) {
  const auto lacks = [&](const char* what) {
    return absl::UnavailableError(
        absl::StrFormat("the OpenCL device %s has no %s", TextOf(device, CL_DEVICE_NAME), what));
  };
  if (InfoOf<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) == 0) return lacks("FP64");
  if (InfoOf<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) == 0)
    return lacks("shared virtual memory");
  return absl::OkStatus();
}

bool IsTested(cl_device_id device) {
  return absl::StrContains(TextOf(device, CL_DEVICE_NAME), "NVIDIA H100") ||
         (!IsGpu(device) && absl::StrContains(TextOf(device, CL_DEVICE_VERSION), "PoCL"));
}

}  // namespace

// Devices that are not GPUs are listed only if there is no GPU, not even an unusable one.
absl::StatusOr<std::vector<Device>> ListDevices() {
  const std::vector<cl_device_id> all = AllDevices();
  const bool has_gpu = std::ranges::any_of(all, IsGpu);
  absl::Status failure = absl::UnavailableError("no OpenCL driver has a device");
  std::vector<Device> devices;
  for (size_t i = 0; i < all.size(); ++i) {
    if (IsGpu(all[i]) != has_gpu) continue;
    if (const absl::Status fit = CheckFit(all[i]); !fit.ok()) {
      failure = fit;
      continue;
    }
    const std::string former_id = FormerIdOf(all[i], i);
    devices.push_back(
        {.id = IdOf(all, i),
         .name = TextOf(all[i], CL_DEVICE_NAME),
         .memory_bytes = has_gpu ? InfoOf<cl_ulong>(all[i], CL_DEVICE_GLOBAL_MEM_SIZE) : 0,
         .driver = TextOf(all[i], CL_DEVICE_VERSION),
         .compute_mode = has_gpu ? "default" : "",
         .cpus = CpusNearDevice(BusIdOf(all[i])),
         .better_backend = BetterBackendOf(all[i]),
         .former_id = former_id != IdOf(all, i) ? former_id : ""});
  }
  if (devices.empty()) return failure;
  return devices;
}

absl::StatusOr<DeviceInfo> OpenDevice(const std::string& id) {
  const std::vector<cl_device_id> all = AllDevices();
  size_t index = 0;
  while (index < all.size() && IdOf(all, index) != id) ++index;
  if (index == all.size()) return absl::UnavailableError("no OpenCL driver has the device " + id);
  cl_device_id device = all[index];
  RETURN_IF_ERROR(CheckFit(device));

  Context& opened = Context::Get();
  cl_int error = CL_SUCCESS;
  if (opened.context == nullptr) {
    opened.device = device;
    opened.context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
  }
  if (error != CL_SUCCESS)
    return absl::UnavailableError(absl::StrFormat("clCreateContext gave error %d", error));
  return DeviceInfo{TextOf(device, CL_DEVICE_NAME),
                    static_cast<int>(InfoOf<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
                    IsTested(device), /*fp32_per_fp64=*/0, CpusNearDevice(BusIdOf(device))};
}

}  // namespace rankmux::gpu
