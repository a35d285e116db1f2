#include "node/device_directory.h"

#include <fcntl.h>

#include "node/sockets.h"

namespace rankmux::node {
namespace {

using enum LockMode;

constexpr char kLocks[] = "locks";
enum Byte : uint8_t { kDaemon = 1, kLease, kStarting, kRestart, kFirstSlot };

// Without becoming a member of the file.
FileDescriptor OpenLocks(const std::string& directory) {
  return FileDescriptor(open((directory + "/" + kLocks).c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

DeviceDirectory::DeviceDirectory(const std::string& device_id) : locks_(device_id, kLocks) {}

DeviceDirectory::~DeviceDirectory() {
  if (elected_) RemoveSockets();
  locks_.Leave([this] { RemoveSockets(); });  // Those of a daemon that was killed.
}

bool DeviceDirectory::Elect() { return elected_ = TryLockByte(locks_.file(), kDaemon, kExclusive); }
bool DeviceDirectory::SuspendLeases() const {
  return TryLockByte(locks_.file(), kLease, kExclusive);
}
void DeviceDirectory::ResumeLeases() const { LockByte(locks_.file(), kLease, kUnlocked); }
void DeviceDirectory::TakeLease() const { LockByte(locks_.file(), kLease, kShared); }

void DeviceDirectory::OneAtATime(const std::function<void()>& start) const {
  LockByte(locks_.file(), kStarting, kExclusive);
  start();
  LockByte(locks_.file(), kStarting, kUnlocked);
}

FileDescriptor DeviceDirectory::HoldRestartLock(const std::string& path) {
  FileDescriptor file = OpenLocks(path);
  TryLockByte(file, kRestart, kShared);
  return file;
}

bool DeviceDirectory::IsRestartExpected(const std::string& path) {
  return IsByteLocked(OpenLocks(path), kRestart);
}

std::optional<FileDescriptor> DeviceDirectory::TakeSlot(const std::string& path, int slot) {
  FileDescriptor file = OpenLocks(path);
  if (!file.valid()) return std::nullopt;
  if (TryLockByte(file, kFirstSlot + slot, kExclusive)) return file;
  return FileDescriptor();
}

void DeviceDirectory::RemoveSockets() const {
  for (const std::string_view name : {kShmSocket, kGrpcSocket}) {
    unlink((path() + "/" + std::string(name)).c_str());
  }
}

}  // namespace rankmux::node
