#include "client/core/carrier.h"

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <utility>
#include <vector>

#include "base/system_limits.h"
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
  SocketCarrier(FileDescriptor socket, std::unique_ptr<DaemonWatch> watch)
      : socket_(std::move(socket)), watch_(std::move(watch)) {}

  void Send(std::string_view request, int attached) override {
    if (request.size() > wire::kMaxPacketBytes) {
      throw Error(RANKMUX_INVALID_ARGUMENT, "so many levels, kinds or parts make a request of " +
                                                std::to_string(request.size()) +
                                                " bytes, and the limit is " +
                                                std::to_string(wire::kMaxPacketBytes));
    }
    watch_->CheckNotGivenUp();
    while (!wire::SendPacket(*socket_, request, attached, MSG_DONTWAIT)) {
      if (errno != EAGAIN) Fail();
      Await(POLLOUT, DaemonWatch::kInterval);
    }
  }

  std::optional<std::string> Receive(bool wait) override {
    if (wait) PollBriefly(*socket_);
    while (true) {
      if (const auto packet = wire::ReceivePacket(*socket_, buffer_, MSG_DONTWAIT)) {
        watch_->CheckNotGivenUp();
        return std::string(packet->bytes);
      }
      if (errno != EAGAIN) Fail();
      Await(POLLIN, wait ? DaemonWatch::kInterval : std::chrono::milliseconds(0));
      if (!wait) return std::nullopt;
    }
  }

 private:
  // Waits for the event or a hang-up, and is false if the time is up first. Throws if the daemon
  // has been stopped.
  bool Await(int16_t event, std::chrono::milliseconds timeout) {
    pollfd wanted = {.fd = (*socket_).get(), .events = event};
    if (poll(&wanted, 1, static_cast<int>(timeout.count())) > 0) return true;
    watch_->Check();
    return false;
  }

  // Ends the session. The daemon hangs up only when it is done with the rank's memory.
  [[noreturn]] void Fail() {
    const int cause = errno;
    if (!(*socket_).valid()) throw DaemonGone();
    shutdown((*socket_).get(), SHUT_WR);
    while (!Await(0, DaemonWatch::kInterval)) {
    }
    if (cause == ECONNRESET || cause == EPIPE) throw DaemonGone();
    throw DaemonGone("cannot talk to the daemon: " + DescribeError(cause));
  }

  const PrivateDescriptor socket_;
  const std::unique_ptr<DaemonWatch> watch_;
  std::vector<char> buffer_ = std::vector<char>(wire::kMaxPacketBytes);
};

}  // namespace

constexpr Transport kSharedMemory = {.shares_memory = true, .open = OpenCarrier<SocketCarrier>};

}  // namespace rankmux::client
