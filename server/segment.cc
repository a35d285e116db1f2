#include "server/segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace rankmux::server {

absl::StatusOr<std::shared_ptr<Segment>> Segment::Attach(const FileDescriptor& memfd,
                                                         uint64_t bytes, Backend& backend) {
  if (!memfd.valid()) return Invalid("attach_segment: no file descriptor came with the request");
  const int seals = fcntl(memfd.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0) {
    return Invalid("attach_segment: the segment is not a memfd sealed with F_SEAL_SHRINK");
  }
  struct stat file = {};
  if (fstat(memfd.get(), &file) != 0 || static_cast<uint64_t>(file.st_size) < bytes) {
    return Invalid("attach_segment: bytes is %d, but the memfd holds %d", bytes, file.st_size);
  }
  return Map(memfd.get(), bytes, backend);
}

absl::StatusOr<std::shared_ptr<Segment>> Segment::Create(uint64_t bytes, Backend& backend) {
  return Map(-1, bytes, backend);
}

absl::StatusOr<std::shared_ptr<Segment>> Segment::Map(int fd, uint64_t bytes, Backend& backend) {
  const uint64_t node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes == 0 || bytes > node_bytes) {
    return Invalid("a segment's bytes is %d, outside 1..%d, the memory of this node", bytes,
                   node_bytes);
  }
  const int flags = fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (data == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map a segment");
  return std::shared_ptr<Segment>(new Segment({static_cast<std::byte*>(data), bytes}, backend));
}

Segment::~Segment() {
  pin_.reset();
  munmap(memory_.data(), memory_.size());
}

}  // namespace rankmux::server
