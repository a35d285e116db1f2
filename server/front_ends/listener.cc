#include "server/front_ends/listener.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "node/sockets.h"

namespace rankmux::server {

Listener::Listener(std::string directory, std::string_view name, int type)
    : directory_(std::move(directory)),
      name_(name),
      type_(type | SOCK_NONBLOCK),
      socket_(node::Listen(directory_, name_, type_)) {
  if (socket_.valid()) return;
  throw std::system_error(errno, std::generic_category(),
                          "cannot listen on " + directory_ + "/" + name_);
}

void Listener::Repair() {
  if (socket_.valid() && access((directory_ + "/" + name_).c_str(), F_OK) == 0) return;
  if (FileDescriptor made = node::Listen(directory_, name_, type_); made.valid())
    socket_ = std::move(made);
}

}  // namespace rankmux::server
