#include "base/host_memory.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace rankmux {
namespace {

using Path = std::filesystem::path;

// From a file whose lines are "key number". With no key, the number that it starts with.
std::optional<uint64_t> Number(const Path& file, std::string_view key = {}) {
  std::ifstream lines(file);
  for (std::string line, word; std::getline(lines, line);) {
    std::istringstream words(line);
    if (!key.empty()) words >> word;
    if (uint64_t number = 0; word == key && words >> number) return number;
  }
  return std::nullopt;
}

// The names in one version of control groups.
struct Hierarchy {
  const char *controller, *mount, *limit, *anonymous, *shared;
};

constexpr Hierarchy kHierarchies[] = {
    {"", "sys/fs/cgroup", "memory.max", "anon", "shmem"},
    {"memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss", "total_shmem"}};

uint64_t LeftIn(const Path& group, const Hierarchy& names) {
  const uint64_t limit = Number(group / names.limit).value_or(UINT64_MAX);
  const uint64_t used = Number(group / "memory.stat", names.anonymous).value_or(0) +
                        Number(group / "memory.stat", names.shared).value_or(0);
  return limit - std::min(limit, used);
}

}  // namespace

uint64_t AvailableHostBytes(const Path& root) {
  uint64_t left = Number(root / "proc/meminfo", "MemAvailable:").value_or(UINT64_MAX >> 10) << 10;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    for (const Hierarchy& names : kHierarchies) {
      if (fields.size() < 3 || fields[1] != names.controller) continue;
      Path group = root / names.mount;
      left = std::min(left, LeftIn(group, names));
      for (const Path& name : Path(fields[2]).relative_path()) {
        left = std::min(left, LeftIn(group /= name, names));
      }
    }
  }
  return left;
}

absl::Status CheckHostRoom(std::string_view what, double bytes) {
  constexpr double kNotWorthAsking = 8 << 20;
  if (bytes < kNotWorthAsking) return absl::OkStatus();
  const uint64_t available = AvailableHostBytes();
  if (bytes <= static_cast<double>(available)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "%s needs %.0f bytes of host memory, and %d are available", what, bytes, available));
}

}  // namespace rankmux
