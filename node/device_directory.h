#ifndef RANKMUX_NODE_DEVICE_DIRECTORY_H_
#define RANKMUX_NODE_DEVICE_DIRECTORY_H_

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string>

#include "base/file_descriptor.h"
#include "node/alias.h"
#include "node/lock_file.h"

namespace rankmux::node {

// The folder of one device. Its locks say which daemon serves the device and whether that is
// running, which launchers need it, who would restart it, and how many ranks have chosen it.
class DeviceDirectory {
 public:
  explicit DeviceDirectory(const std::string& device_id);
  ~DeviceDirectory();

  const std::string& path() const { return locks_.directory(); }
  bool IsIntact() const { return locks_.IsIntact(); }

  // For daemons: true for one at a time. That one may replace the sockets, and this object removes
  // them at its end. With `until_unused` it promises to stop when nobody needs it.
  bool Elect(bool until_unused);

  // For the elected daemon: lets it be found at its path of release 1.0.0, and by its former id, if
  // that is not empty.
  void AddAliases(const std::string& former_id);

  // For daemons: true if no launcher holds a lease. None is then granted until ResumeLeases, or the
  // end of this object.
  bool SuspendLeases() const;
  void ResumeLeases() const;

  // For the elected daemon, which calls Beat several times a second while it runs, however busy it
  // is. Each beat moves a lock on to the next byte, so it needs no room on the disk.
  void Beat();
  void StopBeating();

  // For launchers: while this object lives, a daemon with --until-unused keeps running. False while
  // leases are suspended.
  bool TryLease() const;
  void EndLease() const;

  // For launchers: true for one at a time, until the end of its object. Only that one starts
  // daemons.
  bool TryToOwn() const;

  // Whether a daemon has been elected, or is starting itself anew.
  bool HasDaemon() const;

  // Whether the daemon will stop by itself, as far as launchers are concerned.
  bool IsDaemonUnwanted() const;

  // For whoever would start the daemon again. While the result is open, ranks that lose their
  // daemon wait for the next one. A daemon keeps its own open while it starts itself anew.
  enum class Restarter : uint8_t { kDaemon, kLauncher };
  FileDescriptor HoldRestartLock(Restarter restarter) const;

  // For ranks, which spread over the devices by each taking a slot; see placement.h. The
  // slot is held while the result is open. The result is not valid if another rank has the slot,
  // and empty if no one uses the folder.
  static std::optional<FileDescriptor> TakeSlot(const std::string& path, int slot);

 private:
  LockFile locks_;
  bool elected_ = false;
  FileDescriptor folder_;  // Of the elected daemon, for ShortPathOf.
  std::list<Alias> aliases_;
  int beat_ = 0;  // The byte that is locked, or zero.
};

// What the locks of a device's folder tell a rank, even after the folder has been deleted. All
// answers are false or empty if the locks could not be opened.
class DeviceObserver {
 public:
  explicit DeviceObserver(const std::string& path);

  bool IsRestartExpected() const;
  bool HasElectedDaemon() const;

  // A number that changes with each beat. The daemons of release 1.0.0 have none.
  std::optional<int> Heartbeat() const;

 private:
  const FileDescriptor locks_;
};

// Removes the sockets from a device's folder.
void RemoveSockets(const std::string& path);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_DEVICE_DIRECTORY_H_
