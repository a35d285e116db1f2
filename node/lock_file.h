#ifndef RANKMUX_NODE_LOCK_FILE_H_
#define RANKMUX_NODE_LOCK_FILE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/file_descriptor.h"
#include "node/job_directory.h"

namespace rankmux::node {

enum class LockMode : uint8_t { kUnlocked, kShared, kExclusive };

// Each byte of a file can serve as a lock. It belongs to the open file, and the kernel drops it
// when that is closed, also by the death of its process.
void LockByte(const FileDescriptor& file, int byte, LockMode mode);

// False if another holder is in the way.
bool TryLockByte(const FileDescriptor& file, int byte, LockMode mode);

// Whether another open file holds the lock. False if that cannot be told.
bool IsByteLocked(const FileDescriptor& file, int byte);

// A byte from `first` on that another open file has locked, if there is any.
std::optional<int> FindLockedByte(const FileDescriptor& file, int first);

// Whether the LockFile at `path` has members.
bool HasMembers(const std::string& path);

// If the LockFile at `path` has no members, as after they were killed, this calls `if_abandoned`
// and removes it.
void RemoveIfAbandoned(const std::string& path, const std::function<void()>& if_abandoned);

// A file in the job's directory that exists as long as some process is a member of it. The first
// member creates it, in folders that only this user can enter. The last to leave removes it, and
// the folders that are then empty. A RANKMUX_DIR is removed only by the process that made it.
//
// Members hold a shared lock on byte 0. The other bytes, but for 2^23, are free for other uses.
class LockFile {
 public:
  // Becomes a member of JOB/folder/name. `folder` may be empty.
  LockFile(const std::string& folder, const std::string& name);
  ~LockFile();

  // If this is the last member, calls `if_last` before the file is removed. Does nothing the second
  // time.
  void Leave(const std::function<void()>& if_last = [] {});

  // False if the file has been deleted behind its members' backs.
  bool IsIntact() const;

  const std::string& directory() const { return directory_; }
  const std::string& path() const { return path_; }
  const FileDescriptor& file() const { return file_; }  // Open for reading and appending.

 private:
  void Join();
  void RemoveEmptyFolders() const;

  std::string job_ = JobDirectory();
  std::string directory_, path_;
  bool removes_job_;
  FileDescriptor file_;
};

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_LOCK_FILE_H_
