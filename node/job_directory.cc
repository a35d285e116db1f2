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

std::string BatchJob() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    if (const auto id = GetEnv(name)) return *id;
  }
  return "";
}

std::string OwnFolderInTemporary(const std::string& suffix) {
  return OwnFolderIn(GetEnv("TMPDIR").value_or("/tmp"), suffix);
}

std::string HostSuffix() {
  std::string host = HostName();
  std::ranges::replace(host, '/', '_');
  return "@" + host;
}

std::string DefaultDirectory(std::string flux_job = GetEnv("FLUX_JOB_ID").value_or("")) {
  std::string job = BatchJob();
  // The elements of LSF's arrays share one id. Outside of an array, the index is zero.
  if (const std::string index = GetEnv("LSB_JOBINDEX").value_or("0"); index != "0")
    job += "." + index;
  // Flux's ids may begin with a letter outside ASCII.
  std::erase_if(flux_job, [](unsigned char c) { return c > 127; });
  if (!flux_job.empty()) job += (job.empty() ? "" : "-") + flux_job;
  return OwnFolderInTemporary(job) + HostSuffix();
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
  return DefaultDirectory();
}

// RANKMUX_DIR may be set and still name the default, since a launcher sets it for its ranks.
std::optional<std::string> PlainJobDirectory() {
  if (JobDirectory() != DefaultDirectory()) return std::nullopt;
  return OwnFolderInTemporary(BatchJob());
}

std::vector<std::string> OuterJobDirectories() {
  const std::optional<std::string> plain = PlainJobDirectory();
  if (!plain) return {};
  std::vector<std::string> outer = {DefaultDirectory(/*flux_job=*/""), *plain};
  std::erase_if(outer,
                [](const auto& path) { return path == JobDirectory() || !IsPrivateFolder(path); });
  return outer;
}

bool IsOfOtherHost(const std::string& directory) {
  return directory.find('@', directory.rfind('/') + 1) != std::string::npos &&
         !directory.ends_with(HostSuffix());
}

bool IsPrivateFolder(const std::string& path) {
  struct stat info = {};
  return lstat(path.c_str(), &info) == 0 && info.st_uid == geteuid() &&
         (info.st_mode & (S_IFMT | 0077)) == S_IFDIR;
}

bool HasOwnName(const std::string& directory) {
  std::error_code missing;
  if (std::filesystem::equivalent(directory, GetEnv("RANKMUX_DIR").value_or(""), missing))
    return false;
  const std::string name = directory.substr(directory.rfind('/') + 1);
  return name == OwnName() || name.starts_with(OwnName() + "-") ||
         name.starts_with(OwnName() + "@") || name.starts_with(kOwnPrefix);
}

}  // namespace rankmux::node
