// Where the libraries of NVIDIA and of AMD are found. Those who use one declare its few functions
// themselves, so that building takes none of them.

#ifndef RANKMUX_KERNELS_GPU_VENDOR_LIBRARIES_H_
#define RANKMUX_KERNELS_GPU_VENDOR_LIBRARIES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/backend/vendor_library.h"

namespace rankmux::gpu {

enum class Library : uint8_t { kFft, kBlas, kSolver };

VendorLibrary::Description Describe(Library library);

// The functions of a library, which the first call loads. Table::FindIn(find) calls find(name,
// pointer) for each of them. Thread-safe.
template <class Table>
const absl::StatusOr<Table>& FunctionsOf(Library library) {
  const auto load = [&]() -> absl::StatusOr<Table> {
    const absl::StatusOr<VendorLibrary> file = VendorLibrary::Load(Describe(library));
    if (!file.ok()) return file.status();
    Table table = {};
    absl::Status status;
    table.FindIn([&](const std::string& name, auto*& function) {
      status.Update(file->Find(name, function));
    });
    if (!status.ok()) return status;
    return table;
  };
  static const auto* const table = new absl::StatusOr<Table>(load());
  return *table;
}

// Turns the code that a function of the library has returned into a status.
absl::Status StatusOf(Library library, int result, const char* what);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_VENDOR_LIBRARIES_H_
