// Finds out what a --backend stands for on this node.

#ifndef RANKMUX_SERVER_DEVICES_H_
#define RANKMUX_SERVER_DEVICES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/backend/backend.h"

namespace rankmux::server {

// Loads a plug-in from lib/rankmux of this program's installation, and from nowhere else.
absl::StatusOr<const Plugin*> InstalledPlugin(const std::string& backend);

// The devices of one back end.
struct Survey {
  std::string backend;  // Never "auto".
  std::vector<Device> devices;
  std::string why_no_gpu;  // If "auto" became the CPU.
};

absl::StatusOr<Survey> SurveyDevices(const std::string& backend);

// What --list-devices prints.
std::string AsJson(const Survey& survey);

// Does --list-libraries.
absl::Status PrintLibraries(const std::string& backend);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_DEVICES_H_
