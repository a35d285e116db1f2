#include "node/device_directory.h"

#include <fcntl.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "node/job_directory.h"
#include "node/sockets.h"

namespace rankmux::node {
namespace {

using enum LockMode;

enum Byte : int32_t {
  kDaemon = 1,
  kLease,
  kRestart = 4,  // Byte 3 is used by the launchers of release 1.0.0.
  kFirstSlot,
  kOwner = 1 << 24,
  kDaemonProcess,
  kUntilUnused,
  kFirstBeat = 1 << 25,
  kLastBeat = 1 << 26,
};

// Without becoming a member of the file.
FileDescriptor OpenLocks(const std::string& directory) {
  return FileDescriptor(open((directory + "/").append(kLocks).c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

DeviceDirectory::DeviceDirectory(const std::string& device_id)
    : locks_(device_id, std::string(kLocks)) {}

DeviceDirectory::~DeviceDirectory() {
  aliases_.clear();
  if (elected_ && IsIntact()) RemoveSockets(path());  // Otherwise they may be a successor's.
  locks_.Leave([this] { RemoveSockets(path()); });    // Those of a daemon that was killed.
}

bool DeviceDirectory::Elect(bool until_unused) {
  elected_ = TryLockByte(locks_.file(), kDaemon, kExclusive);
  if (elected_ && until_unused) LockByte(locks_.file(), kUntilUnused, kShared);
  if (elected_) folder_ = FileDescriptor(open(path().c_str(), O_PATH | O_CLOEXEC));
  return elected_;
}

void DeviceDirectory::AddAliases(const std::string& former_id) {
  const std::string id = path().substr(path().rfind('/') + 1);
  if (!former_id.empty()) aliases_.emplace_back(JobDirectory() + "/" + former_id, path());
  if (const std::optional<std::string> plain = PlainJobDirectory()) {
    aliases_.emplace_back(*plain + "/" + id, path());
    if (!former_id.empty()) aliases_.emplace_back(*plain + "/" + former_id, path());
  }
}

bool DeviceDirectory::SuspendLeases() const {
  return TryLockByte(locks_.file(), kLease, kExclusive);
}

void DeviceDirectory::ResumeLeases() const { LockByte(locks_.file(), kLease, kUnlocked); }

void DeviceDirectory::Beat() {
  const int next = beat_ == 0 || beat_ == kLastBeat ? kFirstBeat : beat_ + 1;
  LockByte(locks_.file(), next, kShared);
  if (const int last = std::exchange(beat_, next); last != 0)
    LockByte(locks_.file(), last, kUnlocked);
}

void DeviceDirectory::StopBeating() {
  if (beat_ != 0) LockByte(locks_.file(), std::exchange(beat_, 0), kUnlocked);
}

bool DeviceDirectory::TryLease() const { return TryLockByte(locks_.file(), kLease, kShared); }

void DeviceDirectory::EndLease() const { LockByte(locks_.file(), kLease, kUnlocked); }

bool DeviceDirectory::TryToOwn() const { return TryLockByte(locks_.file(), kOwner, kExclusive); }

bool DeviceDirectory::HasDaemon() const {
  return IsByteLocked(locks_.file(), kDaemon) || IsByteLocked(locks_.file(), kDaemonProcess);
}

// Launchers share the lock on kLease, and a daemon that is about to stop has it alone.
bool DeviceDirectory::IsDaemonUnwanted() const {
  struct flock lease = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kLease, .l_len = 1};
  return IsByteLocked(locks_.file(), kUntilUnused) &&
         fcntl(locks_.file().get(), F_OFD_GETLK, &lease) == 0 && lease.l_type != F_RDLCK;
}

FileDescriptor DeviceDirectory::HoldRestartLock(Restarter restarter) const {
  FileDescriptor file = OpenLocks(path());
  if (!file.valid())
    throw std::system_error(errno, std::generic_category(), "cannot open " + locks_.path());
  LockByte(file, kRestart, kShared);
  if (restarter == Restarter::kDaemon) LockByte(file, kDaemonProcess, kShared);
  return file;
}

std::optional<FileDescriptor> DeviceDirectory::TakeSlot(const std::string& path, int slot) {
  FileDescriptor file = OpenLocks(path);
  if (!file.valid()) return std::nullopt;
  if (TryLockByte(file, kFirstSlot + slot, kExclusive)) return file;
  return FileDescriptor();
}

DeviceObserver::DeviceObserver(const std::string& path) : locks_(OpenLocks(path)) {}

bool DeviceObserver::IsRestartExpected() const { return IsByteLocked(locks_, kRestart); }

bool DeviceObserver::HasElectedDaemon() const { return IsByteLocked(locks_, kDaemon); }

std::optional<int> DeviceObserver::Heartbeat() const { return FindLockedByte(locks_, kFirstBeat); }

void RemoveSockets(const std::string& path) {
  for (const std::string_view name : {kShmSocket, kGrpcSocket}) {
    unlink((path + "/" + std::string(name)).c_str());
  }
}

}  // namespace rankmux::node
