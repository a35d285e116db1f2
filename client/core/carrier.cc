#include "client/core/carrier.h"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <utility>
#include <vector>

#include "client/core/fork.h"
#include "proto/wire.h"

namespace rankmux::client {
namespace {

// Waking an idle core can take a tenth of a short call. A rank has nothing else to do with its
// core, so it stays awake at first, yielding to whoever else wants it.
void PollBriefly(const FileDescriptor& socket) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(10);
  pollfd wanted = {.fd = socket.get(), .events = POLLIN};
  while (poll(&wanted, 1, 0) == 0 && std::chrono::steady_clock::now() < deadline) sched_yield();
}

class SocketCarrier final : public Carrier {
 public:
  explicit SocketCarrier(FileDescriptor socket) : socket_(std::move(socket)) {}

  void Send(std::string_view request, int attached) override {
    if (request.size() > wire::kMaxPacketBytes) {
      throw Error(RANKMUX_INVALID_ARGUMENT,
                  "nlevels and nkinds make a request of " + std::to_string(request.size()) +
                      " bytes, and the limit is " + std::to_string(wire::kMaxPacketBytes));
    }
    if (!wire::SendPacket(*socket_, request, attached, 0)) throw DaemonGone();
  }

  std::optional<std::string> Receive(bool wait) override {
    if (wait) PollBriefly(*socket_);
    const auto packet = wire::ReceivePacket(*socket_, buffer_, wait ? 0 : MSG_DONTWAIT);
    if (packet) return std::string(packet->bytes);
    if (errno == EAGAIN) return std::nullopt;
    throw DaemonGone();
  }

 private:
  const PrivateDescriptor socket_;
  std::vector<char> buffer_ = std::vector<char>(wire::kMaxPacketBytes);
};

}  // namespace

constexpr Transport kSharedMemory = {.shares_memory = true,
                                     .open = [](FileDescriptor socket) -> std::unique_ptr<Carrier> {
                                       return std::make_unique<SocketCarrier>(std::move(socket));
                                     }};

}  // namespace rankmux::client
