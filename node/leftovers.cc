#include "node/leftovers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/environment.h"
#include "node/device_directory.h"
#include "node/job_directory.h"
#include "node/kind_counters.h"
#include "node/lock_file.h"

namespace rankmux::node {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry);
       entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

// Whether it has this type, belongs to this user, and is closed to all others.
bool IsPrivate(const fs::path& path, mode_t type) {
  struct stat info = {};
  return lstat(path.c_str(), &info) == 0 && info.st_uid == geteuid() &&
         (info.st_mode & (S_IFMT | 0077)) == type;
}

// A device's folder has an empty file of locks, and besides that only sockets.
bool IsDeviceFolder(const fs::path& folder) {
  std::error_code error;
  const fs::path locks = folder / DeviceDirectory::kLocks;
  if (!IsPrivate(folder, S_IFDIR) || !IsPrivate(locks, S_IFREG) || fs::file_size(locks, error) != 0)
    return false;
  for (const fs::path& entry : EntriesOf(folder)) {
    if (entry != locks && !fs::is_socket(entry, error)) return false;
  }
  return true;
}

void CleanJobDirectory(const fs::path& job) {
  if (!IsPrivate(job, S_IFDIR)) return;
  const std::vector<fs::path> entries = EntriesOf(job);
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (IsDeviceFolder(entry)) {
      RemoveIfAbandoned(entry / DeviceDirectory::kLocks, [&] { RemoveSockets(entry); });
      rmdir(entry.c_str());
    } else if (!name.starts_with(kOwnPrefix)) {
      continue;
    } else if (IsPrivate(entry, S_IFDIR)) {
      CleanJobDirectory(entry);
    } else if (!name.ends_with(KindCounters::kSuffix)) {
      RemoveIfAbandoned(entry, [&] { unlink((entry.string() + KindCounters::kSuffix).c_str()); });
    }
  }
  // One that was empty before shows no sign of being ours but its name.
  const bool is_ours = !entries.empty() || job.filename().native().starts_with(kOwnPrefix);
  if (is_ours && HasOwnName(job.native())) rmdir(job.c_str());
}

}  // namespace

void RemoveLeftovers() {
  const fs::path job = JobDirectory();
  if (GetEnv("RANKMUX_DIR")) return CleanJobDirectory(job);
  for (const fs::path& entry : EntriesOf(job.parent_path())) {
    if (HasOwnName(entry.native())) CleanJobDirectory(entry);
  }
}

}  // namespace rankmux::node
