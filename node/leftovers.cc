#include "node/leftovers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "node/alias.h"
#include "node/device_directory.h"
#include "node/job_directory.h"
#include "node/kind_counters.h"
#include "node/lock_file.h"
#include "node/sockets.h"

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

bool IsEmptyPrivateFile(const fs::path& path) {
  struct stat info = {};
  return lstat(path.c_str(), &info) == 0 && info.st_uid == geteuid() &&
         (info.st_mode & (S_IFMT | 0077)) == S_IFREG && info.st_size == 0;
}

// A device's folder has an empty file of locks, and besides that only sockets.
bool IsDeviceFolder(const fs::path& folder) {
  std::error_code error;
  const fs::path locks = folder / kLocks;
  if (!IsPrivateFolder(folder) || !IsEmptyPrivateFile(locks)) return false;
  for (const fs::path& entry : EntriesOf(folder)) {
    if (entry != locks && !fs::is_socket(entry, error)) return false;
  }
  return true;
}

void CleanJobDirectory(const fs::path& job) {
  if (!IsPrivateFolder(job)) return;
  const std::vector<fs::path> entries = EntriesOf(job);
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (IsDeviceFolder(entry)) {
      // A daemon that starts itself anew is no member for a moment, while its ranks watch the file.
      if (DeviceObserver(entry).IsRestartExpected()) continue;
      RemoveIfAbandoned(entry / kLocks, [&] { RemoveSockets(entry); });
      rmdir(entry.c_str());
    } else if (!name.starts_with(kOwnPrefix)) {
      continue;
    } else if (IsPrivateFolder(entry)) {
      CleanJobDirectory(entry);
    } else if (!name.ends_with(KindCounters::kSuffix)) {
      RemoveIfAbandoned(entry, [&] { unlink((entry.string() + KindCounters::kSuffix).c_str()); });
    }
  }
  for (const fs::path& entry : entries) RemoveIfDangling(entry);

  // One that was empty before shows no sign of being ours but its name.
  const bool is_ours = !entries.empty() || job.filename().native().starts_with(kOwnPrefix);
  if (is_ours && HasOwnName(job.native())) rmdir(job.c_str());
}

}  // namespace

void RemoveLeftovers() {
  const fs::path job = JobDirectory();
  if (!PlainJobDirectory()) return CleanJobDirectory(job);

  // The locks of another host may not show here. The folders without a host have aliases, which can
  // go only after their targets.
  std::vector<fs::path> entries = EntriesOf(job.parent_path());
  std::ranges::partition(entries, [](const fs::path& entry) {
    return entry.filename().native().find('@') != std::string::npos;
  });
  for (const fs::path& entry : entries) {
    if (entry == job || (HasOwnName(entry) && !IsOfOtherHost(entry))) CleanJobDirectory(entry);
  }
}

}  // namespace rankmux::node
