#include "node/device_list.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <ranges>
#include <system_error>

#include "base/environment.h"
#include "node/run_counters.h"

namespace rankmux::node {
namespace {

constexpr int kVersion = 1;

struct Line {
  int launcher;
  std::optional<ListedDevice> device;  // Empty if the line has another version.
};

std::string PrefixOf(int launcher) {
  return std::to_string(launcher) + "/" + std::to_string(kVersion);
}

Line ParseLine(const std::string& line) {
  char* rest = nullptr;
  const auto launcher = static_cast<int>(std::strtol(line.c_str(), &rest, 10));
  const int64_t version = *rest == '/' ? std::strtol(rest + 1, nullptr, 10) : 1;
  const size_t id = line.find(' ') + 1, name = line.find(' ', id) + 1;
  if (version != kVersion || name == 0) return {launcher};
  return {launcher, ListedDevice{launcher, line.substr(id, name - 1 - id), line.substr(name)}};
}

std::vector<Line> ReadLines(const FileDescriptor& file) {
  std::string text;
  std::array<char, 4096> part;
  for (ssize_t size = 0; (size = pread(file.get(), part.data(), part.size(),
                                       RunCounters::kBytes + text.size())) > 0;) {
    text.append(part.data(), size);
  }
  std::vector<Line> lines;
  for (const auto line : std::views::split(text, '\n')) {
    const std::string_view view(line.begin(), line.end());
    Line none = {}, &last = lines.empty() ? none : lines.back();
    const std::string mark = PrefixOf(last.launcher) + "@";
    if (last.device && view.starts_with(mark)) {
      last.device->cpus = view.substr(mark.size());
    } else if (!view.empty()) {
      lines.push_back(ParseLine(std::string(view)));
    }
  }
  return lines;
}

}  // namespace

void BeginDeviceList(const LockFile& counters) {
  LockByte(counters.file(), getpid(), LockMode::kExclusive);
}

void EndDeviceList(const LockFile& counters, const std::vector<ListedDevice>& devices) {
  std::string lines;
  for (const auto& [launcher, id, name, cpus] : devices) {
    lines.append(PrefixOf(launcher)).append(" ").append(id).append(" ").append(name).append("\n");
    if (!cpus.empty()) lines.append(PrefixOf(launcher)).append("@").append(cpus).append("\n");
  }
  errno = ENOSPC;  // What a short write means.
  const bool written =
      write(counters.file().get(), lines.data(), lines.size()) == std::ssize(lines);
  const int cause = errno;
  LockByte(counters.file(), getpid(), LockMode::kUnlocked);
  if (!written)
    throw std::system_error(cause, std::generic_category(), "cannot write " + counters.path());
}

std::vector<ListedDevice> ReadDeviceLists(const FileDescriptor& counters) {
  std::vector<ListedDevice> devices;
  for (const Line& line : ReadLines(counters)) {
    if (line.device) devices.push_back(*line.device);
  }
  return devices;
}

std::optional<std::vector<ListedDevice>> AwaitDeviceList() {
  const auto variable = GetEnv(kLauncherVariable);
  const FileDescriptor file(
      open(GetEnv(RunCounters::kVariable).value_or("").c_str(), O_RDONLY | O_CLOEXEC));
  if (!variable || !file.valid()) return std::nullopt;
  const auto launcher = static_cast<int>(std::strtol(variable->c_str(), nullptr, 10));
  LockByte(file, launcher, LockMode::kShared);
  std::vector<ListedDevice> devices;
  for (const Line& line : ReadLines(file)) {
    if (line.launcher != launcher) continue;
    if (!line.device) return std::nullopt;
    devices.push_back(*line.device);
  }
  return devices;
}

}  // namespace rankmux::node
