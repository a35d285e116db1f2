// The plug-in of the reference back end.

#include "kernels/backend/reference_backend.h"

namespace rankmux {
namespace {

absl::StatusOr<std::vector<Device>> List() {
  return std::vector<Device>{{"reference", ReferenceBackend().device_name()}};
}

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& /*id*/) {
  return std::make_unique<ReferenceBackend>();
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::List, .open = rankmux::Open};
