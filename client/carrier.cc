#include "client/carrier.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <ranges>
#include <vector>

#include "client/fork.h"
#include "proto/device_list.h"
#include "proto/job_directory.h"
#include "proto/wire.h"
#include "rankmux/error.h"

namespace rankmux::client {
namespace {

Error Unavailable(const std::string& what) {
  return {RANKMUX_UNAVAILABLE, what + ": " + std::strerror(errno)};
}

std::optional<std::vector<std::string>> AllowedDevices() {
  const auto chosen = wire::Variable("RANKMUX_DEVICES");
  if (!chosen) return wire::AwaitDeviceList();
  std::vector<std::string> ids;
  for (const auto id : std::views::split(*chosen, ',')) ids.emplace_back(id.begin(), id.end());
  return ids;
}

// The folders of the daemons that `directory` stands for.
struct Candidates {
  std::string job;
  std::vector<std::string> paths;
  bool equals = false;  // Whether ranks are spread over them. If not, the first is preferred.

  explicit Candidates(const char* directory) {
    const bool named = directory != nullptr && *directory != '\0';
    job = named ? directory : wire::JobDirectory();
    if (const auto ids = named ? std::nullopt : AllowedDevices()) {
      for (const std::string& id : *ids) paths.push_back(job + "/" + id);
      equals = true;
      return;
    }
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(job.c_str()), closedir);
    while (const dirent* entry = listing != nullptr ? readdir(listing.get()) : nullptr) {
      if (entry->d_name[0] != '.' && entry->d_type != DT_REG)
        paths.push_back(job + "/" + entry->d_name);
    }
    std::ranges::sort(paths);  // GPUs, whose names are capitals, come first.
  }

  // Takes the lowest seat that is free at any of them, and moves that one to the front.
  FileDescriptor TakeSeat() {
    for (int number = 0, full = 1; equals && full > 0; ++number) {
      full = 0;
      for (std::string& path : paths) {
        std::optional<FileDescriptor> seat = wire::DeviceDirectory::TakeSeat(path, number);
        if (seat && seat->valid()) {
          std::swap(path, paths.front());
          return *std::move(seat);
        }
        if (seat) ++full;
      }
    }
    return {};
  }
};

FileDescriptor ConnectIn(const std::string& path, std::string_view name, int type) {
  FileDescriptor connection = wire::Connect(path, name, type);
  if (!connection.valid()) throw Unavailable("no daemon answers in " + path);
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

FileDescriptor ConnectToAny(const Candidates& candidates, std::string_view name, int type) {
  std::string failure = "no daemon answers in " + candidates.job;
  for (const std::string& path : candidates.paths) {
    try {
      return ConnectIn(path, name, type);
    } catch (const Error& error) {
      failure = error.what();
    }
  }
  throw Error(RANKMUX_UNAVAILABLE, failure);
}

// The sockets of a killed daemon close before its GPU has stopped writing to the rank's memory.
// That is over once the last of its threads has ended.
void AwaitEndOfPeer(const FileDescriptor& socket) {
  const std::string path = "/proc/" + std::to_string(wire::PeerOf(socket).pid) + "/status";
  for (int milliseconds = 0; milliseconds < 5000; ++milliseconds, usleep(1000)) {
    std::array<char, 4096> text = {};
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (read(file.get(), text.data(), text.size() - 1) <= 0) return;
    const auto says = [&](const char* line) { return std::strstr(text.data(), line) != nullptr; };
    if (says("\nState:\tZ") && says("\nThreads:\t1\n")) return;
  }
}

class SocketCarrier final : public Carrier {
 public:
  explicit SocketCarrier(Candidates candidates)
      : seat_(candidates.TakeSeat()),
        socket_(ConnectToAny(candidates, wire::kShmSocket, SOCK_SEQPACKET)) {}

  bool shares_memory() const override { return true; }

  void Send(std::string_view request, int attached) override {
    if (request.size() > wire::kMaxPacketBytes) {
      throw Error(RANKMUX_INVALID_ARGUMENT,
                  "nlevels and nkinds make a request of " + std::to_string(request.size()) +
                      " bytes, and the limit is " + std::to_string(wire::kMaxPacketBytes));
    }
    if (!wire::SendPacket(*socket_, request, attached, 0)) throw Unavailable("the daemon has gone");
  }

  std::optional<std::string> Receive(bool wait) override {
    if (wait) PollBriefly(*socket_);
    const auto packet = wire::ReceivePacket(*socket_, buffer_, wait ? 0 : MSG_DONTWAIT);
    if (packet) return std::string(packet->bytes);
    if (errno == EAGAIN) return std::nullopt;
    AwaitEndOfPeer(*socket_);
    throw Error(RANKMUX_UNAVAILABLE, "the daemon has gone");
  }

 private:
  const PrivateDescriptor seat_, socket_;
  std::vector<char> buffer_ = std::vector<char>(wire::kMaxPacketBytes);
};

}  // namespace

FileDescriptor ConnectSocket(const char* directory, std::string_view name, int type) {
  return ConnectToAny(Candidates(directory), name, type);
}

std::unique_ptr<Carrier> NewSocketCarrier(const char* directory) {
  return std::make_unique<SocketCarrier>(Candidates(directory));
}

}  // namespace rankmux::client
