#ifndef RANKMUX_CLIENT_ENDPOINT_H_
#define RANKMUX_CLIENT_ENDPOINT_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "client/fork.h"
#include "proto/file_descriptor.h"

namespace rankmux::client {

// The arguments of rankmux_connect_devices. Either may be null.
struct Address {
  const char* directory = nullptr;
  const char* devices = nullptr;
};

// Finds the daemon of a job, and later the daemons that take its place.
class Endpoint {
 public:
  Endpoint(const Address& address, bool shares_memory);

  // Throws Gone if no daemon answers. After one success it only tries that device.
  FileDescriptor Dial();

  // The folder of the sockets, once a daemon has answered.
  const std::string& path() const { return paths_.front(); }

  // Whether it is worth dialling again.
  bool ExpectsRestart() const;

  // The sockets of a killed daemon close before its GPU has stopped writing to the rank's memory.
  // That is over once the last of its threads has ended.
  void AwaitEndOfDaemon();

 private:
  // Takes the lowest seat that is free at any of the paths, and moves that one to the front.
  FileDescriptor TakeSeat();

  const bool shares_memory_;
  std::string job_;
  std::vector<std::string> paths_;  // The preferred one first.
  std::optional<PrivateDescriptor> seat_;
  pid_t daemon_ = 0;
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_ENDPOINT_H_
