#ifndef RANKMUX_CLIENT_CORE_ENDPOINT_H_
#define RANKMUX_CLIENT_CORE_ENDPOINT_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file_descriptor.h"
#include "client/core/fork.h"

namespace rankmux::client {

// The arguments of rankmux_connect_devices. Either may be null.
struct Address {
  const char* directory = nullptr;
  const char* devices = nullptr;

  // The rank has a daemon of its own, and does not count as load of this one.
  bool is_guest = false;
};

// Finds the daemon of a job, and later the daemons that take its place.
class Endpoint {
 public:
  Endpoint(const Address& address, bool shares_memory);

  // Throws DaemonGone if no daemon answers, and Error if the system refuses a socket. After one
  // success it only tries that device.
  FileDescriptor Dial();

  // The folder of the sockets, once a daemon has answered.
  const std::string& path() const { return paths_.front(); }
  pid_t daemon() const { return daemon_; }

  // After a connection has failed: what the locks say of the daemon.
  enum class Outlook : uint8_t {
    kNoDaemon,
    kRestart,      // Some process will start it again, so it is worth waiting.
    kUnreachable,  // It is there, and has lost its socket or hangs up.
  };
  Outlook LookForDaemon() const;

  // Waits up to five seconds for the last thread of the daemon to end. The sockets of a killed
  // daemon close earlier, while its GPU may still be writing to the rank's memory.
  void AwaitEndOfDaemon();

 private:
  // Takes a slot at one of the paths, and moves that one to the front; see node/placement.h.
  FileDescriptor TakeSlot(std::span<const int> distances);

  const bool shares_memory_;
  std::string job_;
  std::vector<std::string> paths_;  // The preferred one first.
  std::optional<PrivateDescriptor> slot_;
  pid_t daemon_ = 0;
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_ENDPOINT_H_
