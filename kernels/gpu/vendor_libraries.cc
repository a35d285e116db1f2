#include "kernels/gpu/vendor_libraries.h"

#include <array>
#include <string>

#include "absl/strings/str_format.h"
#include "kernels/gpu/vendor.h"

namespace rankmux::gpu {
namespace {

struct Facts {
  const char* name;
  const char* stem;   // Of its file.
  int version;        // Of that file: the oldest that will do.
  int out_of_memory;  // The library's error code for that.
};

// By Library.
#if defined(__HIP_PLATFORM_AMD__)
constexpr std::array kFacts = {Facts{"hipFFT", "hipfft", 0, 2}, Facts{"rocBLAS", "rocblas", 0, 5},
                               Facts{"rocSOLVER", "rocsolver", 0, 5}};
#else
constexpr std::array kFacts = {Facts{"cuFFT", "cufft", 11, 2}, Facts{"cuBLAS", "cublas", 12, 3},
                               Facts{"cuSOLVER", "cusolver", 11, 2}};
#endif

const Facts& FactsOf(Library library) { return kFacts[static_cast<size_t>(library)]; }

std::string FileOf(const Facts& facts, int version) {
  return absl::StrFormat("lib%s.so.%d", facts.stem, version);
}

const VendorLibraryRegistration kFft(kFacts[0].name, [] { return Describe(Library::kFft); });
const VendorLibraryRegistration kBlas(kFacts[1].name, [] { return Describe(Library::kBlas); });
const VendorLibraryRegistration kSolver(kFacts[2].name, [] { return Describe(Library::kSolver); });

}  // namespace

#if defined(__HIP_PLATFORM_AMD__)

VendorLibrary::Description Describe(Library library) {
  const Facts& facts = FactsOf(library);
  VendorLibrary::Description description = {
      facts.name,
      {},
      absl::StrFormat("Install ROCm's %s, or load the module that has it", facts.stem)};

  // Only rocBLAS changes its number with the releases of ROCm.
  for (int version = library == Library::kBlas ? 5 : facts.version; version >= 0; --version)
    description.versions.push_back({FileOf(facts, version)});
  return description;
}

#else

VendorLibrary::Description Describe(Library library) {
  const Facts& facts = FactsOf(library);
  VendorLibrary::Description description = {
      facts.name,
      {{FileOf(facts, facts.version), absl::StrFormat("nvidia/%s/lib", facts.stem)}},
      "Install the archive whose name ends in -cuda, or `pip install 'rankmux[cuda]'`, or load a "
      "CUDA module"};

  // The version above is CUDA 12's. CUDA 13's needs a driver for 13, and compute capability 7.5.
  int driver = 0, major = 0, minor = 0;
  cudaDriverGetVersion(&driver);
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
  if (driver >= 13000 && 10 * major + minor >= 75)
    description.versions.push_back({FileOf(facts, facts.version + 1), "nvidia/cu13/lib"});
  return description;
}

#endif

absl::Status StatusOf(Library library, int result, const char* what) {
  if (result == 0) return absl::OkStatus();
  const Facts& facts = FactsOf(library);
  return {result == facts.out_of_memory ? absl::StatusCode::kResourceExhausted
                                        : absl::StatusCode::kInternal,
          absl::StrFormat("%s failed in %s, with error %d", what, facts.name, result)};
}

}  // namespace rankmux::gpu
