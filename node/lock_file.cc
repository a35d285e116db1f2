#include "node/lock_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "base/environment.h"

namespace rankmux::node {
namespace {

using enum LockMode;

constexpr int kMembership = 0;

// Held by members while they leave, so that the file does not seem abandoned before the last has.
constexpr int kLeaving = 1 << 23;

[[noreturn]] void Fail(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// On failure errno says why.
bool SetLock(const FileDescriptor& file, int command, int byte, LockMode mode) {
  struct flock lock = {.l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  lock.l_type = mode == kUnlocked ? F_UNLCK : mode == kShared ? F_RDLCK : F_WRLCK;
  return TEMP_FAILURE_RETRY(fcntl(file.get(), command, &lock)) == 0;
}

bool IsLinked(const FileDescriptor& file) {
  struct stat info = {};
  return fstat(file.get(), &info) == 0 && info.st_nlink > 0;
}

void RemoveIfAlone(const FileDescriptor& file, const std::string& path,
                   const std::function<void()>& before) {
  if (!SetLock(file, F_OFD_SETLK, kMembership, kExclusive) || !IsLinked(file)) return;
  before();
  unlink(path.c_str());
}

// Makes a folder that only this user can enter, or checks the one that is there. False if another
// process has just removed it or, with `optional_parent`, its parent.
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
                             std::to_string(geteuid()) +
                             ", and none that others can enter or redirect");
  }
  return true;
}

}  // namespace

void LockByte(const FileDescriptor& file, int byte, LockMode mode) {
  if (!SetLock(file, F_OFD_SETLKW, byte, mode)) Fail("cannot lock a file in " + JobDirectory());
}

bool TryLockByte(const FileDescriptor& file, int byte, LockMode mode) {
  if (SetLock(file, F_OFD_SETLK, byte, mode)) return true;
  if (errno != EAGAIN && errno != EACCES) Fail("cannot lock a file in " + JobDirectory());
  return false;
}

bool IsByteLocked(const FileDescriptor& file, int byte) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::optional<int> FindLockedByte(const FileDescriptor& file, int first) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first};
  if (fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return static_cast<int>(lock.l_start);
}

bool HasMembers(const std::string& path) {
  return IsByteLocked(FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), kMembership);
}

void RemoveIfAbandoned(const std::string& path, const std::function<void()>& if_abandoned) {
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  if (!IsByteLocked(file, kMembership) && SetLock(file, F_OFD_SETLK, kLeaving, kExclusive))
    RemoveIfAlone(file, path, if_abandoned);
}

LockFile::LockFile(const std::string& folder, const std::string& name)
    : directory_(folder.empty() ? job_ : job_ + "/" + folder),
      path_(directory_ + "/" + name),
      removes_job_(HasOwnName(job_) || access(job_.c_str(), F_OK) != 0) {
  try {
    Join();
  } catch (const std::runtime_error&) {
    if (file_.valid() && !IsByteLocked(file_, kMembership)) unlink(path_.c_str());
    RemoveEmptyFolders();
    throw;
  }
}

// At any step, the last member may be removing the file and its folders. Then it starts again.
void LockFile::Join() {
  constexpr int kMostAttempts = 1000;
  for (int attempt = 0; !IsLinked(file_); ++attempt) {
    if (attempt == kMostAttempts) Fail("cannot make " + path_);
    if (!MakePrivate(job_, false) || !MakePrivate(directory_, true)) continue;
    file_ = FileDescriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (!file_.valid() && errno != ENOENT) Fail("cannot open " + path_);
    if (file_.valid()) LockByte(file_, kMembership, kShared);
  }
}

bool LockFile::IsIntact() const { return IsLinked(file_); }

void LockFile::Leave(const std::function<void()>& if_last) {
  SetLock(file_, F_OFD_SETLKW, kLeaving, kShared);
  // Unlocking first makes sure that one of two members who leave together gets the exclusive lock.
  SetLock(file_, F_OFD_SETLK, kMembership, kUnlocked);
  RemoveIfAlone(file_, path_, if_last);
  file_ = FileDescriptor();
}

void LockFile::RemoveEmptyFolders() const {
  if (directory_ != job_) rmdir(directory_.c_str());
  if (removes_job_) rmdir(job_.c_str());
}

LockFile::~LockFile() {
  Leave();
  RemoveEmptyFolders();
}

}  // namespace rankmux::node
