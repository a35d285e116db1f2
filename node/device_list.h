// Tells ranks which devices their launcher has leased. Finding the GPUs takes a fifth of a second,
// so a launcher may start its command first; a rank that is early waits for the list.
//
// The lists follow the counters in the file of run_counters.h, at a fixed offset. While a launcher
// makes its list, it locks the byte that has the number of its process id. Each device is a line:
//
//   LAUNCHER/VERSION ID NAME
//
// If the CPUs near it are known, the next line has them:
//
//   LAUNCHER/VERSION@CPUS
//
// Release 1.0.0 writes version 1 without "/VERSION", and reads any line with two spaces as that
// version. So a later version that means something else by these fields must contain no space.
// Readers skip the versions that they do not know.

#ifndef RANKMUX_NODE_DEVICE_LIST_H_
#define RANKMUX_NODE_DEVICE_LIST_H_

#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "node/lock_file.h"

namespace rankmux::node {

// Gives ranks the process id of their launcher.
inline constexpr char kLauncherVariable[] = "RANKMUX_LAUNCHER";

// The ids in that launcher's list, with commas between, if it had them before it started its
// command.
inline constexpr char kListedDevicesVariable[] = "RANKMUX_LISTED_DEVICES";

struct ListedDevice {
  int launcher;
  std::string id, name;
  std::string cpus;  // As for ParseCpuList.

  bool operator==(const ListedDevice&) const = default;
};

// For a launcher. Between the two calls, its ranks wait in AwaitDeviceList.
void BeginDeviceList(const LockFile& counters);
void EndDeviceList(const LockFile& counters, const std::vector<ListedDevice>& devices);

// The devices of all launchers so far.
std::vector<ListedDevice> ReadDeviceLists(const FileDescriptor& counters);

// For a rank: its launcher's list. Empty if it has no launcher on this node, or one
// whose list it cannot read.
std::optional<std::vector<ListedDevice>> AwaitDeviceList();

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_DEVICE_LIST_H_
