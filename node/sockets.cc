#include "node/sockets.h"

#include <fcntl.h>
#include <sys/un.h>

#include <cerrno>
#include <filesystem>

namespace rankmux::node {
namespace {

// Makes a socket and calls attach(socket, address), which says whether it succeeded. An address has
// room for only 108 bytes, so it names the open directory by its descriptor.
template <class Attach>
FileDescriptor OpenSocket(const std::string& directory, std::string_view name, int type,
                          Attach attach) {
  const FileDescriptor folder(open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.valid()) return {};
  sockaddr_un address = {.sun_family = AF_UNIX};
  const std::string path =
      "/proc/self/fd/" + std::to_string(folder.get()) + "/" + std::string(name);
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  FileDescriptor made(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!made.valid() || !attach(made.get(), address)) return {};
  return made;
}

}  // namespace

FileDescriptor Connect(const std::string& directory, std::string_view name, int type) {
  return OpenSocket(directory, name, type, [](int fd, const sockaddr_un& address) {
    return TEMP_FAILURE_RETRY(
               connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address)) == 0;
  });
}

FileDescriptor Listen(const std::string& directory, std::string_view name, int type) {
  return OpenSocket(directory, name, type, [](int fd, const sockaddr_un& address) {
    unlink(address.sun_path);
    return bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
           listen(fd, SOMAXCONN) == 0;
  });
}

std::string ShortPathOf(const std::string& directory, std::string_view name, pid_t daemon) {
  namespace fs = std::filesystem;
  const fs::path path = fs::absolute(directory) / name;
  if (path.native().size() < sizeof(sockaddr_un::sun_path)) return path;
  std::error_code error;
  for (const auto& descriptor :
       fs::directory_iterator("/proc/" + std::to_string(daemon) + "/fd", error)) {
    if (fs::equivalent(descriptor, directory, error)) return descriptor.path() / name;
  }
  return path;
}

ucred PeerOf(const FileDescriptor& socket) {
  ucred peer = {.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

}  // namespace rankmux::node
