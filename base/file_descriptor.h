#ifndef RANKMUX_BASE_FILE_DESCRIPTOR_H_
#define RANKMUX_BASE_FILE_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace rankmux {

// Owns a file descriptor, or none if it is negative.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.Release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (valid()) close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

}  // namespace rankmux

#endif  // RANKMUX_BASE_FILE_DESCRIPTOR_H_
