#ifndef RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_
#define RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_

#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "base/file_descriptor.h"

namespace rankmux::server {

// Makes a socket of this type in `directory`, in place of any that was there.
absl::StatusOr<FileDescriptor> Listen(const std::string& directory, std::string_view name,
                                      int type);

// Accepts connections on a thread of its own, and passes on those of this user.
class Acceptor {
 public:
  Acceptor(FileDescriptor listening, std::function<void(FileDescriptor)> on_connection);
  ~Acceptor();

 private:
  const FileDescriptor listening_;
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_
