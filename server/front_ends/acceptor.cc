#include "server/front_ends/acceptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/system_limits.h"
#include "node/sockets.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

constexpr int kRepairMilliseconds = 200;

FileDescriptor NewEvent() { return FileDescriptor(eventfd(0, EFD_CLOEXEC)); }

}  // namespace

Acceptor::Acceptor(Listener listener, Callbacks callbacks)
    : listener_(std::move(listener)),
      callbacks_(std::move(callbacks)),
      stop_(NewEvent()),
      spare_(NewEvent()) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::array<pollfd, 2> events = {{{listener_.fd(), POLLIN}, {stop_.get(), POLLIN}}};
      if (poll(events.data(), events.size(), kRepairMilliseconds) < 0)
        usleep(1000 * kRepairMilliseconds);
      if (stop.stop_requested()) return;
      events[0].revents != 0 ? Accept() : listener_.Repair();
    }
  });
}

Acceptor::~Acceptor() {
  thread_.request_stop();
  eventfd_write(stop_.get(), 1);
}

void Acceptor::Accept() {
  const auto next = [&] {
    return FileDescriptor(accept4(listener_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
  };
  FileDescriptor connection = next();
  if (!connection.valid()) {
    if (errno == EAGAIN || errno == ECONNABORTED) return;
    const std::string cause = "the daemon cannot accept a client: " + DescribeError(errno);
    spare_ = FileDescriptor();
    connection = next();
    if (!connection.valid()) listener_.Close();
    Refuse(std::exchange(connection, {}), cause);
    spare_ = NewEvent();
    return;
  }
  if (!node::PeerIsThisUser(connection))
    return spdlog::warn("refused a connection from another user");
  try {
    callbacks_.serve(connection);
  } catch (const std::exception& error) {
    Refuse(connection, "the daemon cannot start a thread for a client: " + CauseOf(error));
  }
}

void Acceptor::Refuse(const FileDescriptor& connection, const std::string& cause) {
  if (std::exchange(logged_cause_, cause) != cause) spdlog::warn("{}", cause);
  if (node::PeerIsThisUser(connection)) callbacks_.refuse(connection, cause);
}

}  // namespace rankmux::server
