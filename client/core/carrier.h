// Inside the library failures are thrown as rankmux::Error, and caught at the C interface.

#ifndef RANKMUX_CLIENT_CORE_CARRIER_H_
#define RANKMUX_CLIENT_CORE_CARRIER_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/file_descriptor.h"
#include "client/core/daemon_watch.h"
#include "rankmux/error.h"

namespace rankmux::client {

// The daemon has ended, or is about to. Its successor could do the request.
class DaemonGone : public Error {
 public:
  explicit DaemonGone(const std::string& message = "the daemon has gone",
                      rankmux_status status = RANKMUX_UNAVAILABLE)
      : Error(status, message) {}
};

// Moves encoded requests and replies over one connection. One thread may send while another
// receives. Both throw DaemonGone if the connection has ended, or the daemon has been given up.
class Carrier {
 public:
  virtual ~Carrier() = default;

  // `attached` is a descriptor that goes with the request, or negative.
  virtual void Send(std::string_view request, int attached) = 0;

  // Empty only if nothing has come and `wait` is false.
  virtual std::optional<std::string> Receive(bool wait) = 0;
};

// Makes carriers of one type: shared memory or gRPC.
struct Transport {
  bool shares_memory;  // Whether a memfd can go with a request.
  std::unique_ptr<Carrier> (*open)(FileDescriptor socket, std::unique_ptr<DaemonWatch> watch);
};

template <class Concrete>
std::unique_ptr<Carrier> OpenCarrier(FileDescriptor socket, std::unique_ptr<DaemonWatch> watch) {
  return std::make_unique<Concrete>(std::move(socket), std::move(watch));
}

extern const Transport kSharedMemory;

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_CARRIER_H_
