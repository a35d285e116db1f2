#include "client/core/endpoint.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <utility>

#include "base/environment.h"
#include "base/system_limits.h"
#include "client/core/carrier.h"
#include "node/alias.h"
#include "node/device_directory.h"
#include "node/device_list.h"
#include "node/job_directory.h"
#include "node/placement.h"
#include "node/sockets.h"

namespace rankmux::client {
namespace {

bool IsGiven(const char* text) { return text != nullptr && *text != '\0'; }

using Devices = std::vector<node::ListedDevice>;

Devices Split(std::string_view list) {
  Devices devices;
  for (const auto id : std::views::split(list, ','))
    devices.push_back({.id = {id.begin(), id.end()}});
  return devices;
}

// The devices that this rank may use, or nothing if it may use any.
std::optional<Devices> AllowedDevices(const Address& address) {
  if (IsGiven(address.devices)) return Split(address.devices);
  if (IsGiven(address.directory)) return std::nullopt;
  if (const auto chosen = GetEnv("RANKMUX_DEVICES")) return Split(*chosen);
  return node::AwaitDeviceList();
}

// Sorted by name, which puts GPUs first as their ids start with capitals. Aliases come last.
std::vector<std::string> DeviceFoldersIn(const std::string& job) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(job.c_str()), closedir);
  if (listing == nullptr && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
    throw Error(RANKMUX_RESOURCE_EXHAUSTED, "cannot look for a daemon: " + DescribeError(errno));
  std::vector<std::string> paths;
  while (const dirent* entry = listing != nullptr ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.' && entry->d_type != DT_REG)
      paths.push_back(job + "/" + entry->d_name);
  }
  std::ranges::sort(paths);
  std::ranges::stable_partition(paths, std::not_fn(node::IsAlias));
  return paths;
}

// Those of node::OuterJobDirectories, without aliases, which may lead to another host or job.
std::vector<std::string> OuterDeviceFolders() {
  std::vector<std::string> paths;
  for (const std::string& job : node::OuterJobDirectories())
    std::ranges::remove_copy_if(DeviceFoldersIn(job), std::back_inserter(paths), node::IsAlias);
  return paths;
}

}  // namespace

Endpoint::Endpoint(const Address& address, bool shares_memory)
    : shares_memory_(shares_memory),
      job_(IsGiven(address.directory) ? node::JobDirectoryIn(address.directory)
                                      : node::JobDirectory()) {
  const auto outer = IsGiven(address.directory) ? std::vector<std::string>() : OuterDeviceFolders();
  const auto devices = AllowedDevices(address);
  if (!devices) {
    paths_ = DeviceFoldersIn(job_);
    paths_.insert(paths_.end(), outer.begin(), outer.end());
    return;
  }
  std::vector<int> distances;
  for (const node::ListedDevice& device : *devices) {
    std::string& path = paths_.emplace_back(job_ + "/" + device.id);
    for (const std::string& other : outer) {
      if (other.ends_with("/" + device.id) && access(path.c_str(), F_OK) != 0) path = other;
    }
    distances.push_back(node::DistanceBetween(AllowedCpus(), ParseCpuList(device.cpus)));
  }
  if (shares_memory && !address.is_guest) slot_.emplace(TakeSlot(distances));
}

FileDescriptor Endpoint::TakeSlot(std::span<const int> distances) {
  FileDescriptor held;
  const auto take = [&](size_t device, int number) {
    std::optional<FileDescriptor> slot = node::DeviceDirectory::TakeSlot(paths_[device], number);
    if (!slot) return node::Slot::kNoDevice;
    held = *std::move(slot);
    return held.valid() ? node::Slot::kTaken : node::Slot::kOccupied;
  };
  if (const auto device = node::Place(distances, node::ThisLocalTask(), take))
    std::swap(paths_[*device], paths_.front());
  return held;
}

FileDescriptor Endpoint::Dial() {
  std::string failure = "no daemon answers in " + job_;
  for (const std::string& path : paths_) {
    FileDescriptor socket = shares_memory_ ? node::Connect(path, node::kShmSocket, SOCK_SEQPACKET)
                                           : node::Connect(path, node::kGrpcSocket, SOCK_STREAM);
    if (!socket.valid() &&
        (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS)) {
      throw Error(RANKMUX_RESOURCE_EXHAUSTED,
                  "cannot connect to the daemon: " + DescribeError(errno));
    }
    if (!socket.valid()) {
      failure = "no daemon answers in " + path + ": " + std::strerror(errno);
    } else if (!node::PeerIsThisUser(socket)) {
      throw Error(RANKMUX_UNAVAILABLE, "the daemon in " + path + " belongs to another user");
    } else {
      daemon_ = node::PeerOf(socket).pid;
      paths_ = {path};
      return socket;
    }
  }
  throw DaemonGone(failure);
}

Endpoint::Outlook Endpoint::LookForDaemon() const {
  Outlook outlook = Outlook::kNoDaemon;
  for (const std::string& path : paths_) {
    const node::DeviceObserver daemon(path);
    if (!daemon.IsRestartExpected()) continue;
    // A daemon stops its heartbeat before it starts itself anew, and leaves its sockets in place.
    const bool has_socket = access((path + "/" + std::string(node::kShmSocket)).c_str(), F_OK) == 0;
    if (!daemon.Heartbeat() && (has_socket || !daemon.HasElectedDaemon())) return Outlook::kRestart;
    outlook = Outlook::kUnreachable;
  }
  return outlook;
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
