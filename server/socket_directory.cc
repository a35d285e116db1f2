#include "server/socket_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <cerrno>
#include <optional>

#include "kernels/status.h"
#include "proto/wire.h"

namespace rankmux::server {
namespace {

absl::StatusOr<FileDescriptor> OpenPrivate(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) {
    return absl::ErrnoToStatus(errno, "cannot make the socket directory " + path);
  }
  FileDescriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat info = {};
  if (!directory.valid() || fstat(directory.get(), &info) != 0) {
    return absl::ErrnoToStatus(
        errno, "cannot open the socket directory " + path + ", which must not be a link");
  }
  if (info.st_uid != geteuid() || (info.st_mode & 0077) != 0) {
    return absl::PermissionDeniedError(absl::StrFormat(
        "the socket directory %s has owner %d and mode %o; it needs owner %d and mode 700", path,
        info.st_uid, info.st_mode & 0777, geteuid()));
  }
  return directory;
}

}  // namespace

absl::StatusOr<SocketDirectory> SocketDirectory::Claim(const std::string& device_id) {
  const std::optional<std::string> chosen = wire::ChosenDirectory();
  if (!chosen) RETURN_IF_ERROR(OpenPrivate(wire::JobDirectory()).status());
  const std::string path = chosen.value_or(wire::JobDirectory() + "/" + device_id);
  const bool keep = chosen && access(path.c_str(), F_OK) == 0;
  ASSIGN_OR_RETURN(FileDescriptor directory, OpenPrivate(path));
  if (flock(directory.get(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? absl::AlreadyExistsError("another daemon already serves " + path)
                                : absl::ErrnoToStatus(errno, "cannot lock " + path);
  }
  return SocketDirectory(path, std::move(directory), keep);
}

SocketDirectory::~SocketDirectory() {
  if (!directory_.valid()) return;
  for (const std::string_view name : {wire::kShmSocket, wire::kGrpcSocket}) {
    unlink(wire::SocketAddress(directory_, name).sun_path);
  }
  if (!keep_) rmdir(path_.c_str());
  if (!wire::ChosenDirectory()) rmdir(wire::JobDirectory().c_str());
}

absl::StatusOr<FileDescriptor> SocketDirectory::Listen(std::string_view name, int type) const {
  const sockaddr_un address = wire::SocketAddress(directory_, name);
  unlink(address.sun_path);
  FileDescriptor listening(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!listening.valid() ||
      bind(listening.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listening.get(), SOMAXCONN) != 0) {
    return absl::ErrnoToStatus(errno, absl::StrFormat("cannot listen on %s/%s", path_, name));
  }
  return listening;
}

}  // namespace rankmux::server
