#include "node/alias.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "node/job_directory.h"
#include "node/sockets.h"

namespace rankmux::node {
namespace {

namespace fs = std::filesystem;

bool MakePrivate(const fs::path& folder) {
  mkdir(folder.c_str(), 0700);
  return IsPrivateFolder(folder);
}

void Remove(const fs::path& alias) {
  for (const std::string_view name : {kShmSocket, kGrpcSocket, kLocks})
    unlink((alias / name).c_str());
  rmdir(alias.c_str());
}

}  // namespace

Alias::Alias(std::string path, const std::string& target) : path_(std::move(path)) {
  const fs::path alias = path_;
  std::error_code error;
  const fs::path folder = fs::absolute(target, error);

  // Another process may remove a folder while it is still empty.
  for (int attempt = 0; attempt < 3 && !is_ours_; ++attempt) {
    if (!MakePrivate(alias.parent_path()) || !MakePrivate(alias)) continue;
    fs::create_symlink(folder / kLocks, alias / kLocks, error);
    is_ours_ = fs::read_symlink(alias / kLocks, error) == folder / kLocks;
  }
  for (const std::string_view name : {kShmSocket, kGrpcSocket}) {
    if (is_ours_) fs::create_symlink(folder / name, alias / name, error);
  }
}

Alias::~Alias() {
  if (is_ours_) Remove(path_);
  rmdir(path_.c_str());
  if (const fs::path job = fs::path(path_).parent_path(); HasOwnName(job)) rmdir(job.c_str());
}

bool IsAlias(const std::string& path) {
  std::error_code missing;
  return fs::is_symlink(fs::path(path) / kLocks, missing);
}

void RemoveIfDangling(const std::string& path) {
  if (IsPrivateFolder(path) && IsAlias(path) &&
      access((fs::path(path) / kLocks).c_str(), F_OK) != 0 && errno == ENOENT)
    Remove(path);
}

}  // namespace rankmux::node
