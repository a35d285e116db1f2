#include "server/front_ends/acceptor.h"

#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>

#include "node/sockets.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {

Acceptor::Acceptor(FileDescriptor listening, std::function<void(FileDescriptor)> on_connection)
    : listening_(std::move(listening)),
      thread_([this, on_connection = std::move(on_connection)](const std::stop_token& stop) {
        while (true) {
          FileDescriptor connection(accept4(listening_.get(), nullptr, nullptr, SOCK_CLOEXEC));
          if (stop.stop_requested()) return;
          if (!connection.valid()) {
            // Most likely out of descriptors, until a client leaves.
            spdlog::warn("cannot accept a connection: {}", std::strerror(errno));
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
          } else if (node::PeerIsThisUser(connection)) {
            on_connection(std::move(connection));
          } else {
            spdlog::warn("refused a connection from another user");
          }
        }
      }) {}

Acceptor::~Acceptor() {
  thread_.request_stop();
  shutdown(listening_.get(), SHUT_RDWR);
}

absl::StatusOr<FileDescriptor> Listen(const std::string& directory, std::string_view name,
                                      int type) {
  FileDescriptor listening = node::Listen(directory, name, type);
  if (!listening.valid()) {
    return absl::ErrnoToStatus(errno, "cannot listen on " + directory + "/" + std::string(name));
  }
  return listening;
}

}  // namespace rankmux::server
