#include "proto/device_list.h"

#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <ranges>
#include <system_error>

#include "proto/ledger.h"

namespace rankmux::wire {

void BeginDeviceList(const MeetingPoint& ledger) {
  ledger.Lock(getpid(), MeetingPoint::Mode::kExclusive);
}

void EndDeviceList(const MeetingPoint& ledger, const std::vector<ListedDevice>& devices) {
  std::string lines;
  for (const auto& [launcher, id, name] : devices) {
    lines.append(std::to_string(launcher))
        .append(" ")
        .append(id)
        .append(" ")
        .append(name)
        .append("\n");
  }
  const bool written = write(ledger.fd(), lines.data(), lines.size()) == std::ssize(lines);
  const int cause = errno;
  ledger.Lock(getpid(), MeetingPoint::Mode::kFree);
  if (!written)
    throw std::system_error(cause, std::generic_category(), "cannot write " + ledger.path());
}

std::vector<ListedDevice> ReadDeviceLists(int ledger_fd) {
  std::string text;
  std::array<char, 4096> part;
  for (ssize_t size = 0;
       (size = pread(ledger_fd, part.data(), part.size(), sizeof(Ledger) + text.size())) > 0;) {
    text.append(part.data(), size);
  }
  std::vector<ListedDevice> devices;
  for (const auto characters : std::views::split(text, '\n')) {
    const std::string line(characters.begin(), characters.end());
    const size_t id = line.find(' ') + 1, name = line.find(' ', id) + 1;
    if (name == 0) continue;
    devices.push_back({static_cast<int>(std::strtol(line.c_str(), nullptr, 10)),
                       line.substr(id, name - 1 - id), line.substr(name)});
  }
  return devices;
}

std::optional<std::vector<std::string>> AwaitDeviceList() {
  const auto variable = Variable(kLauncherVariable);
  const FileDescriptor file(
      open(Variable(Ledger::kVariable).value_or("").c_str(), O_RDONLY | O_CLOEXEC));
  if (!variable || !file.valid()) return std::nullopt;
  const auto launcher = static_cast<int>(std::strtol(variable->c_str(), nullptr, 10));
  MeetingPoint::AwaitUnlocked(file, launcher);
  std::vector<std::string> ids;
  for (const ListedDevice& device : ReadDeviceLists(file.get())) {
    if (device.launcher == launcher) ids.push_back(device.id);
  }
  return ids;
}

}  // namespace rankmux::wire
