#ifndef RANKMUX_SERVER_FRONT_ENDS_LISTENER_H_
#define RANKMUX_SERVER_FRONT_ENDS_LISTENER_H_

#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace rankmux::server {

// A listening socket in a device's folder, which can make itself again.
class Listener {
 public:
  // Takes the place of any socket of that name. Throws std::system_error.
  Listener(std::string directory, std::string_view name, int type);

  // Negative while it is closed.
  int fd() const { return socket_.get(); }

  // Hangs up on all who are waiting to be accepted, and refuses others until Repair.
  void Close() { socket_ = FileDescriptor(); }

  // Listens again if it is closed, or if its file has been deleted, as cleaners of TMPDIR do.
  void Repair();

 private:
  std::string directory_, name_;
  int type_;
  FileDescriptor socket_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FRONT_ENDS_LISTENER_H_
