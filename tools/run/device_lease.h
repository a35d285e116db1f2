#ifndef RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_
#define RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_

#include <functional>
#include <optional>
#include <string>

#include "node/device_directory.h"
#include "tools/run/child_daemon.h"

namespace rankmux::tools {

// Keeps a daemon serving one device. Of all launchers on the node, the first starts it.
class DeviceLease {
 public:
  // Returns when ranks can connect, which is before the device is open. If no daemon runs it calls
  // `start`, whose result must outlive the lease.
  DeviceLease(const std::string& device_id, bool is_gpu,
              const std::function<ChildDaemon&()>& start);

  void End() { directory_.reset(); }

  // Whether this launcher started the daemon, and must still wait for it. It does not wait for a
  // stopped daemon's process to end if that had a GPU, which takes a tenth of a second to free.
  bool OwnsLiveDaemon() const;

 private:
  std::optional<node::DeviceDirectory> directory_;
  const bool is_gpu_;
  ChildDaemon* daemon_ = nullptr;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_DEVICE_LEASE_H_
