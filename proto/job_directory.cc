#include "proto/job_directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace rankmux::wire {
namespace {

using Mode = MeetingPoint::Mode;

constexpr char kLocks[] = "locks";
enum Byte : uint8_t { kPresence, kDaemon, kLease, kStarting, kRestart, kFirstSeat };

[[noreturn]] void Fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool Fcntl(int fd, int command, int byte, Mode mode) {
  struct flock lock = {.l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  lock.l_type = mode == Mode::kFree ? F_UNLCK : mode == Mode::kShared ? F_RDLCK : F_WRLCK;
  return TEMP_FAILURE_RETRY(fcntl(fd, command, &lock)) == 0;
}

// False if another holds a lock that is in the way.
bool SetLock(int fd, int command, int byte, Mode mode) {
  if (Fcntl(fd, command, byte, mode)) return true;
  if (errno != EAGAIN && errno != EACCES) Fail("cannot lock a file in " + JobDirectory());
  return false;
}

bool IsLinked(const FileDescriptor& file) {
  struct stat info = {};
  return fstat(file.get(), &info) == 0 && info.st_nlink > 0;
}

// Without joining.
FileDescriptor OpenLocks(const std::string& directory) {
  return FileDescriptor(open((directory + "/" + kLocks).c_str(), O_RDWR | O_CLOEXEC));
}

// False if the folder, or its parent where that is `optional`, has just been removed.
bool MakePrivate(const std::string& path, bool optional_parent) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST && !(errno == ENOENT && optional_parent)) {
    Fail("cannot make the socket directory " + path);
  }
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0) {
    if (errno != ENOENT) Fail("cannot use the socket directory " + path);
    return false;
  }
  if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || (info.st_mode & 0077) != 0) {
    throw std::runtime_error("the socket directory " + path + " must be a folder of user " +
                             std::to_string(geteuid()) + " with mode 700, and not a link");
  }
  return true;
}

}  // namespace

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string JobDirectory() {
  if (auto chosen = Variable("RANKMUX_DIR")) {
    while (chosen->size() > 1 && chosen->ends_with('/')) chosen->pop_back();  // Or lstat follows.
    return *chosen;
  }
  std::string name = "rankmux-" + std::to_string(geteuid());
  const auto* job =
      std::ranges::find_if(kJobVariables, [](auto* v) { return Variable(v).has_value(); });
  if (job != kJobVariables.end()) name += "-" + *Variable(*job);
  std::ranges::replace(name, '/', '_');
  return Variable("TMPDIR").value_or("/tmp") + "/" + name;
}

MeetingPoint::MeetingPoint(const std::string& folder, const std::string& name)
    : directory_(folder.empty() ? job_ : job_ + "/" + folder),
      path_(directory_ + "/" + name),
      removes_job_(!Variable("RANKMUX_DIR") || access(job_.c_str(), F_OK) != 0) {
  // At every step the last one to leave may just be removing it all.
  do {
    if (!MakePrivate(job_, false) || !MakePrivate(directory_, true)) continue;
    file_ = FileDescriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!file_.valid() && errno != ENOENT) Fail("cannot open " + path_);
    if (file_.valid()) Lock(kPresence, Mode::kShared);
  } while (!IsLinked(file_));
}

void MeetingPoint::Leave(const std::function<void()>& if_last) {
  if (!file_.valid()) return;
  // Letting go first means that of two who leave together, one is the last.
  Fcntl(fd(), F_OFD_SETLK, kPresence, Mode::kFree);
  if (Fcntl(fd(), F_OFD_SETLK, kPresence, Mode::kExclusive) && IsLinked(file_)) {
    if_last();
    unlink(path_.c_str());
    if (directory_ != job_) rmdir(directory_.c_str());
  }
  file_ = FileDescriptor();
}

MeetingPoint::~MeetingPoint() {
  Leave();
  if (removes_job_) rmdir(job_.c_str());
}

void MeetingPoint::Lock(int byte, Mode mode) const { SetLock(fd(), F_OFD_SETLKW, byte, mode); }

bool MeetingPoint::TryLock(int byte, Mode mode) const {
  return SetLock(fd(), F_OFD_SETLK, byte, mode);
}

void MeetingPoint::AwaitUnlocked(const FileDescriptor& file, int byte) {
  SetLock(file.get(), F_OFD_SETLKW, byte, Mode::kShared);
}

DeviceDirectory::DeviceDirectory(const std::string& device_id) : locks_(device_id, kLocks) {}

DeviceDirectory::~DeviceDirectory() {
  if (elected_) RemoveSockets();
  locks_.Leave([this] { RemoveSockets(); });  // Those of a daemon that was killed.
}

bool DeviceDirectory::Elect() { return elected_ = locks_.TryLock(kDaemon, Mode::kExclusive); }
bool DeviceDirectory::SuspendLeases() const { return locks_.TryLock(kLease, Mode::kExclusive); }
void DeviceDirectory::ResumeLeases() const { locks_.Lock(kLease, Mode::kFree); }
void DeviceDirectory::Lease() const { locks_.Lock(kLease, Mode::kShared); }

void DeviceDirectory::OneAtATime(const std::function<void()>& start) const {
  locks_.Lock(kStarting, Mode::kExclusive);
  start();
  locks_.Lock(kStarting, Mode::kFree);
}

FileDescriptor DeviceDirectory::PromiseRestart(const std::string& path) {
  FileDescriptor file = OpenLocks(path);
  SetLock(file.get(), F_OFD_SETLK, kRestart, Mode::kShared);
  return file;
}

bool DeviceDirectory::IsRestartPromised(const std::string& path) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kRestart, .l_len = 1};
  return fcntl(OpenLocks(path).get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::optional<FileDescriptor> DeviceDirectory::TakeSeat(const std::string& path, int seat) {
  FileDescriptor file = OpenLocks(path);
  if (!file.valid()) return std::nullopt;
  if (SetLock(file.get(), F_OFD_SETLK, kFirstSeat + seat, Mode::kExclusive)) return file;
  return FileDescriptor();
}

void DeviceDirectory::RemoveSockets() const {
  for (const std::string_view name : {kShmSocket, kGrpcSocket}) {
    unlink((path() + "/" + std::string(name)).c_str());
  }
}

}  // namespace rankmux::wire
