#include "server/devices.h"

#include <unistd.h>

#include <filesystem>
#include <map>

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

std::filesystem::path InstallationRoot() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

// A build need not have every plug-in, nor a node the libraries of all. That matters only on a node
// with the back end's hardware.
std::string Explain(const std::string& backend, const absl::Status& failure, bool has_hardware) {
  if (!absl::IsNotFound(failure)) return std::string(failure.message());
  if (!has_hardware) return "its plug-in does not load";
  return absl::StrFormat("%s; %s", failure.message(),
                         backend == "hip"
                             ? "build it for this ROCm with " +
                                   (InstallationRoot() / "share/rankmux/hip/build.sh").string()
                             : "install rankmux again");
}

}  // namespace

absl::StatusOr<const Plugin*> InstalledPlugin(const std::string& backend) {
  return LoadPlugin(InstallationRoot() / "lib/rankmux", backend);
}

absl::StatusOr<Survey> SurveyDevices(const std::string& backend) {
  if (backend != "auto") {
    const absl::StatusOr<Survey> found = Ask(backend);
    return found.ok() ? found : absl::UnavailableError(Explain(backend, found.status(), true));
  }
  std::map<std::string, absl::Status> failures;
  for (const char* runtime : {"cuda", "hip", "opencl"}) {
    absl::StatusOr<Survey> found = Ask(runtime);
    if (!found.ok() || !found->devices.front().is_gpu()) {
      failures[runtime] =
          found.ok() ? absl::UnavailableError("no device is a GPU") : found.status();
      continue;
    }
    if (const auto better = failures.find(found->devices.front().better_backend);
        better != failures.end()) {
      found->passed_over = absl::StrFormat(
          "%s serves in place of %s, which is faster and takes more kinds of work: %s", runtime,
          better->first, Explain(better->first, better->second, true));
    }
    return found;
  }
  std::vector<std::string> causes;
  for (const auto& [runtime, failure] : failures) {
    const bool has_hardware = runtime == "hip" && access("/dev/kfd", F_OK) == 0;
    causes.push_back(runtime + ": " + Explain(runtime, failure, has_hardware));
  }
  ASSIGN_OR_RETURN(Survey cpu, Ask("cpu"));
  cpu.why_no_gpu = absl::StrJoin(causes, "; ") + LimitsBehind(ENOMEM);  // Drivers map a lot.
  return cpu;
}

// Only OpenCL's ids have changed. Asking CUDA would start its driver too early.
Device Identify(const std::string& backend, const std::string& id) {
  const Survey survey = backend == "opencl" ? Ask(backend).value_or(Survey()) : Survey();
  for (const Device& device : survey.devices) {
    if (device.id == id || device.former_id == id) return device;
  }
  return {.id = id};
}

std::string AsJson(const Survey& survey) {
  nlohmann::ordered_json json = {{"backend", survey.backend},
                                 {"why_no_gpu", survey.why_no_gpu},
                                 {"passed_over", survey.passed_over}};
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
