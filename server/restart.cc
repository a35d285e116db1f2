#include "server/restart.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "spdlog/spdlog.h"

namespace rankmux::server {

void Reexecute(std::vector<std::string> command, const std::set<int>& kept) {
  // A driver may have opened its descriptors without O_CLOEXEC, and they would keep the device.
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO) fcntl(fd, F_SETFD, kept.contains(fd) ? 0 : FD_CLOEXEC);
  }
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  std::fflush(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv.data());
  execv("/proc/self/exe", argv.data());  // The installation has been replaced or moved.
  spdlog::error("cannot restart: {}", std::strerror(errno));
}

}  // namespace rankmux::server
