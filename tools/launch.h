// Starts daemons for `rankmux run`, and readies the environment of its command.

#ifndef RANKMUX_TOOLS_LAUNCH_H_
#define RANKMUX_TOOLS_LAUNCH_H_

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "nlohmann/json.hpp"
#include "proto/job_directory.h"
#include "tools/process.h"

namespace rankmux::tools {

// A rankmuxd that this process has started, and that ends by itself once it is unused.
class OwnDaemon {
 public:
  // One that only lists the devices, unless ServeFirstDevice is called.
  explicit OwnDaemon(const std::string& backend);

  OwnDaemon(const std::string& backend, const std::string& device_id);

  // What `rankmuxd --list-devices` prints. Throws if a back end that was asked for has no device.
  nlohmann::json ReadSurvey();
  void ServeFirstDevice();
  void Dismiss() { socket_ = FileDescriptor(); }

  // From now on it is started again, a few times, if it dies. It restarts itself if its device
  // fails.
  void KeepAlive(const std::string& device_id, const std::string& directory);

  // Does the restarting. If the daemon has failed, this passes on what it said.
  bool IsRunning();

  // Passes on the failures of the device that it has outlived.
  void ReportFaults() const;

 private:
  void Start(const Words& flags);

  std::string backend_, device_id_;
  Transcript log_;
  FileDescriptor promise_;
  int restarts_ = 0;
  bool has_failed_ = false;
  FileDescriptor socket_;
  pid_t pid_ = 0;
};

// The last line of a daemon's log, without its time and level.
std::string CauseIn(std::string_view log);

// A guess that costs nothing.
bool MayHaveGpu();

// Adds the CP2K shim to LD_PRELOAD of this process.
void PreloadShim();

// Keeps a daemon serving one device. Of all launchers on the node, the first starts it.
class Lease {
 public:
  // Returns when ranks can connect, which is before the device is open. If no daemon runs it calls
  // `start`, whose result must outlive the lease.
  Lease(const std::string& device_id, const std::function<OwnDaemon&()>& start);

  void End() { directory_.reset(); }

  // Whether this launcher started the daemon, and that is still running. One that has removed its
  // folder no longer counts if it had a GPU, which the driver takes a tenth of a second to free.
  bool OwnsLiveDaemon() const;

 private:
  std::optional<wire::DeviceDirectory> directory_;
  const std::string path_ = directory_->path();
  const bool is_gpu_;
  OwnDaemon* daemon_ = nullptr;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_LAUNCH_H_
