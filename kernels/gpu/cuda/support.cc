#include "kernels/gpu/cuda/support.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace rankmux::gpu {
namespace {

constexpr int kVolta = 70;
constexpr size_t kLeastSharedBytes = 96 << 10;  // kMaxSharedBytes of device.h.

std::string Dotted(int version) {
  return absl::StrFormat("%d.%d", version / 1000, version % 1000 / 10);
}

}  // namespace

// Machine code runs on every driver of its major release.
absl::Status CheckDriver(CudaVersions versions) {
  if (versions.driver == 0) return absl::UnavailableError("no NVIDIA driver is installed");
  if (versions.driver / 1000 >= versions.build / 1000) return absl::OkStatus();
  return absl::UnavailableError(absl::StrFormat(
      "the driver has CUDA %s, and rankmux needs %d; have it updated to release 525 or later",
      Dotted(versions.driver), versions.build / 1000));
}

absl::Status CheckGpu(const CudaGpu& gpu, CudaVersions versions, std::span<const int> targets) {
  if (gpu.capability < kVolta || gpu.shared_bytes < kLeastSharedBytes) {
    return absl::UnavailableError(absl::StrFormat(
        "%s has compute capability %d.%d and %d KiB of shared memory, and rankmux needs 7.0 and "
        "%d; take a V100, an A100 or a later GPU",
        gpu.name, gpu.capability / 10, gpu.capability % 10, gpu.shared_bytes >> 10,
        kLeastSharedBytes >> 10));
  }
  const bool has_machine_code = std::ranges::any_of(targets, [&](int target) {
    return target / 10 == gpu.capability / 10 && target <= gpu.capability;
  });
  // A driver cannot compile the PTX of a later release.
  const bool can_compile = targets.back() <= gpu.capability && versions.driver >= versions.build;
  if (has_machine_code || can_compile) return absl::OkStatus();
  return absl::UnavailableError(absl::StrFormat(
      "%s is an sm_%d, and this build has code for %s; build rankmux with RANKMUX_CUDA_TARGETS=%d",
      gpu.name, gpu.capability, absl::StrJoin(targets, ","), gpu.capability));
}

}  // namespace rankmux::gpu
