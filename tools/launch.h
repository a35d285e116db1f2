// Starts daemons for `rankmux run`, and readies the environment of its command.

#ifndef RANKMUX_TOOLS_LAUNCH_H_
#define RANKMUX_TOOLS_LAUNCH_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "nlohmann/json.hpp"
#include "proto/job_directory.h"
#include "tools/process.h"

namespace rankmux::tools {

// What `rankmuxd --list-devices` prints. Throws if a back end that was asked for has no device.
nlohmann::json SurveyDevices(const std::string& backend);

// A guess that costs nothing.
bool MayHaveGpu();

// Adds the CP2K shim to LD_PRELOAD of this process.
void PreloadShim();

// Keeps a daemon serving one device. Of all launchers on the node, the first starts it.
class Lease {
 public:
  // Returns when ranks can connect, which is before the device is open.
  Lease(const std::string& backend, const std::string& device_id);

  void End() { directory_.reset(); }

  // Whether this launcher started the daemon, and that is still running. If it has failed, this
  // passes on what it said.
  bool OwnsLiveDaemon();

 private:
  void Start(const std::string& backend, const std::string& device_id);

  std::optional<wire::DeviceDirectory> directory_;
  pid_t daemon_ = 0;
  Transcript log_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_LAUNCH_H_
