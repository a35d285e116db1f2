#include "server/devices.h"

#include <filesystem>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/system_limits.h"
#include "kernels/backend/loader.h"
#include "nlohmann/json.hpp"

namespace rankmux::server {
namespace {

absl::StatusOr<Survey> Ask(const std::string& backend) {
  ASSIGN_OR_RETURN(const Plugin* plugin, InstalledPlugin(backend));
  ASSIGN_OR_RETURN(const std::vector<Device> devices, plugin->list_devices());
  return Survey{backend, devices};
}

}  // namespace

absl::StatusOr<const Plugin*> InstalledPlugin(const std::string& backend) {
  const auto root = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  return LoadPlugin(root / "lib/rankmux", backend);
}

absl::StatusOr<Survey> SurveyDevices(const std::string& backend) {
  if (backend != "auto") return Ask(backend);
  std::vector<std::string> causes;
  for (const char* runtime : {"cuda", "hip", "opencl"}) {
    absl::StatusOr<Survey> found = Ask(runtime);
    if (found.ok() && found->devices.front().is_gpu()) return found;
    // A build need not have every plug-in, nor a node the libraries of all.
    const std::string_view cause = found.ok()                         ? "no device is a GPU"
                                   : absl::IsNotFound(found.status()) ? "its plug-in does not load"
                                                                      : found.status().message();
    causes.push_back(absl::StrFormat("%s: %s", runtime, cause));
  }
  ASSIGN_OR_RETURN(Survey cpu, Ask("cpu"));
  cpu.why_no_gpu = absl::StrJoin(causes, "; ") + LimitsBehind(ENOMEM);  // Drivers map a lot.
  return cpu;
}

std::string AsJson(const Survey& survey) {
  nlohmann::ordered_json json = {{"backend", survey.backend}, {"why_no_gpu", survey.why_no_gpu}};
  for (const Device& device : survey.devices) {
    json["devices"].push_back({{"id", device.id},
                               {"name", device.name},
                               {"is_gpu", device.is_gpu()},
                               {"memory_bytes", device.memory_bytes},
                               {"driver", device.driver},
                               {"compute_mode", device.compute_mode},
                               {"fp32_per_fp64", device.fp32_per_fp64},
                               {"cpus", device.cpus}});
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

absl::Status PrintLibraries(const std::string& backend) {
  ASSIGN_OR_RETURN(const Plugin* plugin, InstalledPlugin(backend));
  auto json = nlohmann::ordered_json::array();
  if (plugin->find_libraries != nullptr) {
    for (const auto& [name, path] : plugin->find_libraries()) {
      json.push_back(
          {{"name", name}, {"path", path.value_or("")}, {"problem", path.status().message()}});
    }
  }
  absl::PrintF("%s\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  return absl::OkStatus();
}

}  // namespace rankmux::server
