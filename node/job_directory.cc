#include "node/job_directory.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "base/environment.h"

namespace rankmux::node {
namespace {

std::string OwnName() { return "rankmux-" + std::to_string(geteuid()); }

// `suffix` may be empty.
std::string OwnFolderIn(const std::string& parent, std::string suffix) {
  std::ranges::replace(suffix, '/', '_');
  return parent + "/" + OwnName() + (suffix.empty() ? "" : "-" + suffix);
}

}  // namespace

std::string HostName() {
  utsname system = {};
  uname(&system);
  return system.nodename;
}

std::string JobDirectoryIn(std::string folder) {
  // With a slash at its end, lstat would follow anybody's link.
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  struct stat info = {};
  const auto is_ours = [&] {
    return lstat(folder.c_str(), &info) == 0 && info.st_uid == geteuid();
  };
  if (std::array<char, PATH_MAX> target;
      is_ours() && S_ISLNK(info.st_mode) && realpath(folder.c_str(), target.data()) != nullptr) {
    folder = target.data();
  }
  if (!is_ours() || !S_ISDIR(info.st_mode) || (info.st_mode & 0077) == 0) return folder;

  // Such a folder often lies on a file system that all nodes share.
  return OwnFolderIn(folder, HostName());
}

std::string JobDirectory() {
  if (const auto chosen = GetEnv("RANKMUX_DIR")) return JobDirectoryIn(*chosen);
  const auto* job =
      std::ranges::find_if(kJobVariables, [](auto* v) { return GetEnv(v).has_value(); });
  return OwnFolderIn(GetEnv("TMPDIR").value_or("/tmp"),
                     job != kJobVariables.end() ? *GetEnv(*job) : "");
}

bool HasOwnName(const std::string& directory) {
  std::error_code missing;
  if (std::filesystem::equivalent(directory, GetEnv("RANKMUX_DIR").value_or(""), missing))
    return false;
  const std::string name = directory.substr(directory.rfind('/') + 1);
  return name == OwnName() || name.starts_with(OwnName() + "-") || name.starts_with(kOwnPrefix);
}

}  // namespace rankmux::node
