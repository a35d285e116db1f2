// Inside the library failures are thrown as rankmux::Error, and caught at the C interface.

#ifndef RANKMUX_CLIENT_CARRIER_H_
#define RANKMUX_CLIENT_CARRIER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "proto/file_descriptor.h"

namespace rankmux::client {

// Moves encoded requests and replies. One thread may send while another receives. Both throw once
// the daemon has gone.
class Carrier {
 public:
  virtual ~Carrier() = default;

  // Whether a memfd can go with a request.
  virtual bool shares_memory() const = 0;

  virtual void Send(std::string_view request, int attached) = 0;

  // Empty only if nothing has come and `wait` is false.
  virtual std::optional<std::string> Receive(bool wait) = 0;
};

// Connects to a daemon's socket. `directory` is as for rankmux_connect.
FileDescriptor ConnectSocket(const char* directory, std::string_view name, int type);

std::unique_ptr<Carrier> NewSocketCarrier(const char* directory);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CARRIER_H_
