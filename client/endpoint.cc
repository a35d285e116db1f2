#include "client/endpoint.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <ranges>
#include <utility>

#include "client/carrier.h"
#include "proto/device_list.h"
#include "proto/job_directory.h"
#include "proto/wire.h"

namespace rankmux::client {
namespace {

bool IsGiven(const char* text) { return text != nullptr && *text != '\0'; }

std::vector<std::string> Split(std::string_view list) {
  std::vector<std::string> ids;
  for (const auto id : std::views::split(list, ',')) ids.emplace_back(id.begin(), id.end());
  return ids;
}

// Empty if any will do.
std::optional<std::vector<std::string>> AllowedDevices(const Address& address) {
  if (IsGiven(address.devices)) return Split(address.devices);
  if (IsGiven(address.directory)) return std::nullopt;
  if (const auto chosen = wire::Variable("RANKMUX_DEVICES")) return Split(*chosen);
  return wire::AwaitDeviceList();
}

}  // namespace

Endpoint::Endpoint(const Address& address, bool shares_memory)
    : shares_memory_(shares_memory),
      job_(IsGiven(address.directory) ? address.directory : wire::JobDirectory()) {
  if (const auto ids = AllowedDevices(address)) {
    for (const std::string& id : *ids) paths_.push_back(job_ + "/" + id);
    if (shares_memory) seat_.emplace(TakeSeat());
    return;
  }
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(job_.c_str()), closedir);
  while (const dirent* entry = listing != nullptr ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.' && entry->d_type != DT_REG)
      paths_.push_back(job_ + "/" + entry->d_name);
  }
  std::ranges::sort(paths_);  // GPUs, whose names are capitals, come first.
}

FileDescriptor Endpoint::TakeSeat() {
  for (int number = 0, full = 1; full > 0; ++number) {
    full = 0;
    for (std::string& path : paths_) {
      std::optional<FileDescriptor> seat = wire::DeviceDirectory::TakeSeat(path, number);
      if (seat && seat->valid()) {
        std::swap(path, paths_.front());
        return *std::move(seat);
      }
      if (seat) ++full;
    }
  }
  return {};
}

FileDescriptor Endpoint::Dial() {
  std::string failure = "no daemon answers in " + job_;
  for (const std::string& path : paths_) {
    FileDescriptor socket = shares_memory_ ? wire::Connect(path, wire::kShmSocket, SOCK_SEQPACKET)
                                           : wire::Connect(path, wire::kGrpcSocket, SOCK_STREAM);
    if (!socket.valid()) {
      failure = "no daemon answers in " + path + ": " + std::strerror(errno);
    } else if (!wire::PeerIsThisUser(socket)) {
      throw Error(RANKMUX_UNAVAILABLE, "the daemon in " + path + " belongs to another user");
    } else {
      daemon_ = wire::PeerOf(socket).pid;
      paths_ = {path};
      return socket;
    }
  }
  throw Gone(failure);
}

bool Endpoint::ExpectsRestart() const {
  return std::ranges::any_of(paths_, wire::DeviceDirectory::IsRestartPromised);
}

void Endpoint::AwaitEndOfDaemon() {
  const std::string path = "/proc/" + std::to_string(std::exchange(daemon_, 0)) + "/status";
  for (int milliseconds = 0; milliseconds < 5000; ++milliseconds, usleep(1000)) {
    std::array<char, 4096> text = {};
    const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (read(file.get(), text.data(), text.size() - 1) <= 0) return;
    const auto says = [&](const char* line) { return std::strstr(text.data(), line) != nullptr; };
    if (says("\nState:\tZ") && says("\nThreads:\t1\n")) return;
  }
}

}  // namespace rankmux::client
