#include "tools/common/headroom.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/system_limits.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

constexpr rlim_t kLeastDescriptors = 64;

// The daemon has some threads, and up to one for each core. A rank's launcher has two processes.
int64_t WantedTasks() { return 32 + 4 * int64_t{std::thread::hardware_concurrency()}; }

int64_t TasksOfThisUser() {
  int64_t tasks = 0;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error); !error && entry != end(entry);
       entry.increment(error)) {
    struct stat threads = {};  // The folder has a link for each, besides "." and "..".
    if (absl::ascii_isdigit(entry->path().filename().native()[0]) &&
        stat((entry->path() / "task").c_str(), &threads) == 0 && threads.st_uid == getuid())
      tasks += static_cast<int64_t>(threads.st_nlink) - 2;
  }
  return tasks;
}

// What `ulimit -u` leaves, which does not apply to root. The user's own tasks, which are slow to
// count, are counted only if those of the whole node leave too little.
int64_t TasksLeftToUser() {
  const auto limit = static_cast<int64_t>(std::min<rlim_t>(LimitOf(RLIMIT_NPROC), INT32_MAX));
  struct sysinfo node = {};
  sysinfo(&node);
  if (getuid() == 0) return INT32_MAX;
  return limit - (limit - node.procs >= WantedTasks() ? node.procs : TasksOfThisUser());
}

// What pids.max leaves, in the control group of this process and those above it.
int64_t TasksLeftToControlGroup() {
  int64_t left = INT32_MAX;
  std::ifstream memberships("/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    std::string_view name = std::string_view(line).substr(line.find(':') + 1);
    const bool is_version_1 = absl::ConsumePrefix(&name, "pids:");
    if (!is_version_1 && !absl::ConsumePrefix(&name, ":")) continue;
    for (fs::path group = name;; group = group.parent_path()) {
      const fs::path folder =
          (is_version_1 ? "/sys/fs/cgroup/pids" : "/sys/fs/cgroup") / group.relative_path();
      int64_t most = 0, used = 0;
      if (std::ifstream(folder / "pids.max") >> most &&
          std::ifstream(folder / "pids.current") >> used)
        left = std::min(left, most - used);
      if (!group.has_relative_path()) break;
    }
  }
  return left;
}

}  // namespace

std::optional<std::string> LackOfHeadroom() {
  if (LimitOf(RLIMIT_NOFILE) < kLeastDescriptors) {
    return absl::StrFormat("ulimit -n allows only %d open files, and rankmux needs %d",
                           LimitOf(RLIMIT_NOFILE), kLeastDescriptors);
  }
  for (const auto& [limit, left] : {std::pair{"ulimit -u", TasksLeftToUser()},
                                    {"the control group's pids.max", TasksLeftToControlGroup()}}) {
    if (left >= WantedTasks()) continue;
    return absl::StrFormat(
        "%s leaves room for only %d more processes and threads, and rankmux needs %d", limit,
        std::max<int64_t>(left, 0), WantedTasks());
  }
  return std::nullopt;
}

}  // namespace rankmux::tools
