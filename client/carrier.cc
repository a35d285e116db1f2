#include "client/carrier.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <vector>

#include "proto/wire.h"
#include "rankmux/error.h"

namespace rankmux::client {
namespace {

Error Unavailable(const std::string& what) {
  return {RANKMUX_UNAVAILABLE, what + ": " + std::strerror(errno)};
}

// The folders of this job's daemons, one for each device.
std::vector<std::string> DeviceDirectories(const std::string& job) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(job.c_str()), closedir);
  while (const dirent* entry = listing != nullptr ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.') paths.push_back(job + "/" + entry->d_name);
  }
  std::ranges::sort(paths);  // GPUs, whose names are capitals, come first.
  return paths;
}

FileDescriptor ConnectIn(const std::string& path, std::string_view name, int type) {
  const FileDescriptor directory(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!directory.valid()) throw Unavailable("no daemon answers in " + path);
  const sockaddr_un address = wire::SocketAddress(directory, name);
  FileDescriptor connection(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!connection.valid() ||
      TEMP_FAILURE_RETRY(connect(connection.get(), reinterpret_cast<const sockaddr*>(&address),
                                 sizeof address)) != 0) {
    throw Unavailable("no daemon answers in " + path);
  }
  if (!wire::PeerIsThisUser(connection)) {
    throw Error(RANKMUX_UNAVAILABLE, "the daemon in " + path + " belongs to another user");
  }
  return connection;
}

// Waking an idle core can take a tenth of a short call. A rank has nothing else to do with its
// core, so it stays awake at first, yielding to whoever else wants it.
void PollBriefly(const FileDescriptor& socket) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  pollfd wanted = {.fd = socket.get(), .events = POLLIN};
  while (poll(&wanted, 1, 0) == 0 && std::chrono::steady_clock::now() < deadline) sched_yield();
}

class SocketCarrier final : public Carrier {
 public:
  explicit SocketCarrier(FileDescriptor socket) : socket_(std::move(socket)) {}

  bool shares_memory() const override { return true; }

  void Send(std::string_view request, int attached) override {
    if (request.size() > wire::kMaxPacketBytes) {
      throw Error(RANKMUX_INVALID_ARGUMENT,
                  "nlevels and nkinds make a request of " + std::to_string(request.size()) +
                      " bytes, and the limit is " + std::to_string(wire::kMaxPacketBytes));
    }
    if (!wire::SendPacket(socket_, request, attached, 0)) throw Unavailable("the daemon has gone");
  }

  std::optional<std::string> Receive(bool wait) override {
    if (wait) PollBriefly(socket_);
    const auto packet = wire::ReceivePacket(socket_, buffer_, wait ? 0 : MSG_DONTWAIT);
    if (packet) return std::string(packet->bytes);
    if (errno == EAGAIN) return std::nullopt;
    throw Unavailable("the daemon has gone");
  }

 private:
  const FileDescriptor socket_;
  std::vector<char> buffer_ = std::vector<char>(wire::kMaxPacketBytes);
};

}  // namespace

FileDescriptor ConnectSocket(const char* directory, std::string_view name, int type) {
  if (directory != nullptr && *directory != '\0') return ConnectIn(directory, name, type);
  if (const auto chosen = wire::ChosenDirectory()) return ConnectIn(*chosen, name, type);

  std::string failure = "no daemon answers in " + wire::JobDirectory();
  for (const std::string& path : DeviceDirectories(wire::JobDirectory())) {
    try {
      return ConnectIn(path, name, type);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  throw Error(RANKMUX_UNAVAILABLE, failure);
}

std::unique_ptr<Carrier> NewSocketCarrier(const char* directory) {
  return std::make_unique<SocketCarrier>(
      ConnectSocket(directory, wire::kShmSocket, SOCK_SEQPACKET));
}

}  // namespace rankmux::client
