#ifndef RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_
#define RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_

#include <memory>
#include <optional>
#include <string>

#include "base/file_descriptor.h"
#include "node/device_directory.h"
#include "tools/common/child_daemon.h"
#include "tools/run/run_files.h"

namespace rankmux::tools {

// Keeps a daemon serving one device. One of the node's launchers starts it, and starts it again if
// it dies. When that launcher leaves, the daemon stays for the others, and any of them takes over.
class DeviceLease {
 public:
  struct Device {
    std::string backend, id;
    bool is_gpu;
  };

  // Returns when ranks can connect, which is before the device is open, or when they cannot hope
  // to. If a daemon has to be started and `surveyor` is not null, it takes that one.
  DeviceLease(Device device, const RunFiles& run, std::unique_ptr<ChildDaemon>& surveyor);

  // Call it several times a second.
  void Tend();

  // Whether the daemon is this launcher's child.
  bool OwnsDaemon() const { return daemon_ != nullptr; }

  // Lets the daemon stop if nobody else needs it.
  void End();

  // After End: whether the daemon is about to stop. For a GPU, that leaves out the tenth of a
  // second in which the driver frees it.
  bool IsDaemonStopping();

 private:
  void Join();
  void AwaitDaemon(std::unique_ptr<ChildDaemon>& surveyor);
  bool MustStartDaemon();
  void ReportEndOfDaemon();
  void GiveUp(const std::string& cause);

  const Device device_;
  const RunFiles& run_;
  const uint64_t bit_;  // Of the device, in KindCounters::failed_devices.
  std::optional<node::DeviceDirectory> directory_;
  FileDescriptor restart_lock_;  // Closed once the device has been given up.
  std::unique_ptr<ChildDaemon> daemon_;
  int restarts_ = 0;
  bool has_reported_loss_ = false;  // Of the last daemon.
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_
