#include "server/front_ends/shm_front_end.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/system_limits.h"
#include "proto/wire.h"
#include "server/session/session.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {

namespace {

void SendRefusal(const FileDescriptor& connection, const v1::Request& request,
                 const std::string& message) {
  v1::Reply reply;
  reply.set_id(request.id());
  reply.set_code(static_cast<int>(absl::StatusCode::kResourceExhausted));
  reply.set_message(message);
  wire::SendPacket(connection, reply.SerializeAsString(), -1, MSG_DONTWAIT);
}

// Answers the client's first request. After a bare hang-up it would expect a restart, and dial
// again.
void Refuse(const FileDescriptor& connection, const std::string& cause) {
  constexpr int kMilliseconds = 100;
  pollfd readable = {connection.get(), POLLIN};
  poll(&readable, 1, kMilliseconds);
  std::array<char, 4096> buffer;
  const auto packet = wire::ReceivePacket(connection, buffer, MSG_DONTWAIT);
  if (v1::Request request; packet && request.ParseFromString(packet->bytes))
    SendRefusal(connection, request, cause);
}

}  // namespace

ShmFrontEnd::ShmFrontEnd(Service& service, Listener listener) : service_(service) {
  acceptor_.emplace(
      std::move(listener),
      Acceptor::Callbacks{[this](FileDescriptor& connection) { Start(connection); }, Refuse});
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

void ShmFrontEnd::Start(FileDescriptor& connection) {
  const MutexLock lock(mutex_);
  std::thread([this, fd = connection.get()] {
    const FileDescriptor owned(fd);
    try {
      Serve(owned);
    } catch (const std::bad_alloc& error) {
      Refuse(owned, "the daemon is " + CauseOf(error));
    }
    const MutexLock lock(mutex_);
    connections_.erase(fd);
    ended_.NotifyAll();
  }).detach();
  connections_.insert(connection.Release());
}

void ShmFrontEnd::Serve(const FileDescriptor& connection) {
  Session session(service_, wire::kMaxPacketChunkBytes, [&](const v1::Reply& reply) {
    // The socket is full only if the client has gone past its limit of requests in flight.
    if (!wire::SendPacket(connection, reply.SerializeAsString(), -1, MSG_DONTWAIT)) {
      shutdown(connection.get(), SHUT_RD);
    }
  });
  std::vector<char> buffer(wire::kMaxPacketBytes);
  v1::Request request;
  while (const auto packet = wire::ReceivePacket(connection, buffer, 0)) {
    if (!request.ParseFromString(packet->bytes)) {
      spdlog::warn("ended a session whose packet was no request");
      return;
    }
    if (packet->lost_attached) {
      SendRefusal(connection, request,
                  "the daemon cannot take a segment: " + DescribeError(EMFILE));
    } else {
      session.Handle(request, packet->attached);
    }
  }
}

}  // namespace rankmux::server
