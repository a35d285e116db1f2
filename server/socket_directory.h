#ifndef RANKMUX_SERVER_SOCKET_DIRECTORY_H_
#define RANKMUX_SERVER_SOCKET_DIRECTORY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/file_descriptor.h"

namespace rankmux::server {

// The folder of a daemon's sockets, which only its user can enter. A lock on it elects the daemon,
// so whatever sockets it holds at the start are stale and are replaced.
class SocketDirectory {
 public:
  // Takes RANKMUX_DIR, or else the folder for `device_id` in the job's. Makes it if it is missing.
  static absl::StatusOr<SocketDirectory> Claim(const std::string& device_id);

  SocketDirectory(SocketDirectory&&) = default;

  // Removes the sockets, and the folders unless they hold anything else or are a RANKMUX_DIR that
  // was there before.
  ~SocketDirectory();

  const std::string& path() const { return path_; }

  absl::StatusOr<FileDescriptor> Listen(std::string_view name, int type) const;

 private:
  SocketDirectory(std::string path, FileDescriptor locked, bool keep)
      : path_(std::move(path)), directory_(std::move(locked)), keep_(keep) {}

  std::string path_;
  FileDescriptor directory_;
  bool keep_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SOCKET_DIRECTORY_H_
