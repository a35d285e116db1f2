#include "server/front_ends/shm_front_end.h"

#include <sys/socket.h>

#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "proto/wire.h"
#include "server/session/session.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {

ShmFrontEnd::ShmFrontEnd(Service& service, FileDescriptor listening) : service_(service) {
  acceptor_.emplace(std::move(listening),
                    [this](FileDescriptor connection) { Start(std::move(connection)); });
}

ShmFrontEnd::~ShmFrontEnd() {
  acceptor_.reset();
  const MutexLock lock(mutex_);
  for (const int connection : connections_) shutdown(connection, SHUT_RD);
  while (!connections_.empty()) ended_.Wait(mutex_);
}

void ShmFrontEnd::HangUp() {
  acceptor_.reset();
  const MutexLock lock(mutex_);
  for (const int connection : connections_) shutdown(connection, SHUT_RDWR);
}

void ShmFrontEnd::Start(FileDescriptor connection) {
  const MutexLock lock(mutex_);
  const int fd = connection.get();
  try {
    std::thread([this, connection = std::move(connection)] {
      Serve(connection);
      const MutexLock lock(mutex_);
      connections_.erase(connection.get());
      ended_.NotifyAll();
    }).detach();
    connections_.insert(fd);
  } catch (const std::system_error& error) {
    spdlog::warn("cannot start a session: {}", error.what());
  }
}

void ShmFrontEnd::Serve(const FileDescriptor& connection) {
  Session session(service_, wire::kMaxPacketBytes / 2, [&](const v1::Reply& reply) {
    // The socket is full only if the client has gone past its limit of requests in flight.
    if (!wire::SendPacket(connection, reply.SerializeAsString(), -1, MSG_DONTWAIT)) {
      shutdown(connection.get(), SHUT_RDWR);
    }
  });
  std::vector<char> buffer(wire::kMaxPacketBytes);
  v1::Request request;
  while (const auto packet = wire::ReceivePacket(connection, buffer, 0)) {
    if (!request.ParseFromString(packet->bytes)) {
      spdlog::warn("ended a session whose packet was no request");
      return;
    }
    session.Handle(request, packet->attached);
  }
}

}  // namespace rankmux::server
