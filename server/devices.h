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

  // If "auto" became OpenCL on a GPU that has a faster back end: why, and what to do.
  std::string passed_over;
};

absl::StatusOr<Survey> SurveyDevices(const std::string& backend);

// The device that has this id, or had it in release 1.0.0. The result may lack all but `id`.
Device Identify(const std::string& backend, const std::string& id);

// What --list-devices prints.
std::string AsJson(const Survey& survey);

// Does --list-libraries.
absl::Status PrintLibraries(const std::string& backend);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_DEVICES_H_
