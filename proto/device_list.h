// Tells ranks which devices their launcher has leased. Finding the GPUs takes a fifth of a second,
// so a launcher may start its command first; a rank that is early waits for the list.
//
// The lists are lines of "LAUNCHER ID NAME" behind the counts in the ledger's file. While a
// launcher writes its own, it holds the lock on the byte that has its number.

#ifndef RANKMUX_PROTO_DEVICE_LIST_H_
#define RANKMUX_PROTO_DEVICE_LIST_H_

#include <optional>
#include <string>
#include <vector>

#include "proto/job_directory.h"

namespace rankmux::wire {

inline constexpr char kLauncherVariable[] = "RANKMUX_LAUNCHER";

struct ListedDevice {
  int launcher;
  std::string id, name;
};

// For a launcher. Its number is its process id.
void BeginDeviceList(const MeetingPoint& ledger);
void EndDeviceList(const MeetingPoint& ledger, const std::vector<ListedDevice>& devices);

// Those of all launchers so far.
std::vector<ListedDevice> ReadDeviceLists(int ledger_fd);

// For a rank: the ids in its launcher's list, or nothing if it has no launcher on this node.
std::optional<std::vector<std::string>> AwaitDeviceList();

}  // namespace rankmux::wire

#endif  // RANKMUX_PROTO_DEVICE_LIST_H_
