// The seam for the libraries of a GPU's vendor. They are large, so a plug-in loads each when it is
// first needed, and starts without it.

#ifndef RANKMUX_KERNELS_BACKEND_VENDOR_LIBRARY_H_
#define RANKMUX_KERNELS_BACKEND_VENDOR_LIBRARY_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/registry.h"

namespace rankmux {

// A loaded library. It stays loaded until the process ends.
class VendorLibrary {
 public:
  struct Version {
    std::string file;          // Such as libcufft.so.11.
    std::string wheel_folder;  // Where pip puts it, below site-packages. Empty if it has no wheel.
  };

  struct Description {
    std::string name;
    std::vector<Version> versions;  // Those that the driver and the device can run, the best first.
    std::string remedy;
  };

  // Looks in `folder`, which is an installation's lib/rankmux, then in the wheels beside the Python
  // package that holds that installation, and then where the system's loader does. Fails with
  // kUnimplemented, and a message that says what to install.
  static absl::StatusOr<VendorLibrary> Load(const Description& description,
                                            const std::filesystem::path& folder = OwnFolder());

  const std::string& path() const { return path_; }

  // Sets `function` to the one of this name. Fails with kUnimplemented if there is none.
  template <class Function>
  absl::Status Find(const std::string& name, Function*& function) const {
    const absl::StatusOr<void*> address = AddressOf(name);
    function = reinterpret_cast<Function*>(address.value_or(nullptr));
    return address.status();
  }

 private:
  explicit VendorLibrary(void* handle);

  static std::filesystem::path OwnFolder();
  absl::StatusOr<void*> AddressOf(const std::string& name) const;

  void* handle_;
  std::string path_;
};

// Each library that a plug-in uses registers its description, under its name, for `doctor`.
using VendorLibraryRegistration = Registration<VendorLibrary::Description (*)()>;

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_VENDOR_LIBRARY_H_
