#ifndef RANKMUX_NODE_DEVICE_DIRECTORY_H_
#define RANKMUX_NODE_DEVICE_DIRECTORY_H_

#include <functional>
#include <optional>
#include <string>

#include "base/file_descriptor.h"
#include "node/lock_file.h"

namespace rankmux::node {

// The folder of one device. Its locks say which daemon serves the device, which launchers need it,
// who would restart the daemon, and how many ranks have chosen it.
class DeviceDirectory {
 public:
  explicit DeviceDirectory(const std::string& device_id);
  ~DeviceDirectory();

  const std::string& path() const { return locks_.directory(); }

  // For daemons: true for one at a time. That one may replace the sockets, and this object removes
  // them at its end.
  bool Elect();

  // For daemons: true if no launcher holds a lease. None is then granted until ResumeLeases, or the
  // end of this object.
  bool SuspendLeases() const;
  void ResumeLeases() const;

  // For launchers: while this object lives, a daemon with --until-unused keeps running.
  void TakeLease() const;

  // For launchers: calls `start` while no other launcher of this device does.
  void OneAtATime(const std::function<void()>& start) const;

  // For whoever would start the daemon again. While the result is open, ranks that lose their
  // daemon wait for the next one.
  static FileDescriptor HoldRestartLock(const std::string& path);
  static bool IsRestartExpected(const std::string& path);

  // For ranks, which spread evenly over devices by each taking the lowest free slot of any. The
  // slot is held while the result is open. The result is not valid if another rank has the slot,
  // and empty if no one uses the folder.
  static std::optional<FileDescriptor> TakeSlot(const std::string& path, int slot);

 private:
  void RemoveSockets() const;

  LockFile locks_;
  bool elected_ = false;
};

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_DEVICE_DIRECTORY_H_
