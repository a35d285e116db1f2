#include "server/session/segment.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/host_memory.h"
#include "base/system_limits.h"

namespace rankmux::server {

std::shared_ptr<void> Pinner::Pin(std::span<std::byte> memory) {
  std::shared_ptr<void> pin = memory.size() <= limit_ - *pinned_ ? backend_.Pin(memory) : nullptr;
  if (pin == nullptr) return nullptr;
  *pinned_ += memory.size();
  return {memory.data(), [pin, pinned = pinned_, bytes = memory.size()](void*) mutable {
            pin.reset();
            *pinned -= bytes;
          }};
}

absl::StatusOr<std::shared_ptr<Segment>> Segment::Attach(const FileDescriptor& memfd,
                                                         uint64_t bytes, Pinner& pinner) {
  if (!memfd.valid()) return Invalid("attach_segment: no file descriptor came with the request");
  const int seals = fcntl(memfd.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0) {
    return Invalid("attach_segment: the segment is not a memfd sealed with F_SEAL_SHRINK");
  }
  struct stat file = {};
  if (fstat(memfd.get(), &file) != 0 || static_cast<uint64_t>(file.st_size) < bytes) {
    return Invalid("attach_segment: bytes is %d, but the memfd holds %d", bytes, file.st_size);
  }
  // Huge pages can run out, and touching one then raises SIGBUS.
  if (struct statfs system = {};
      fstatfs(memfd.get(), &system) != 0 || system.f_type != TMPFS_MAGIC) {
    return Invalid("attach_segment: the memfd must not have MFD_HUGETLB");
  }
  const uint64_t backed = static_cast<uint64_t>(file.st_blocks) * S_BLKSIZE;
  return Map(memfd.get(), bytes, bytes - std::min(bytes, backed), pinner);
}

absl::StatusOr<std::shared_ptr<Segment>> Segment::Create(uint64_t bytes, Pinner& pinner) {
  return Map(-1, bytes, bytes, pinner);
}

absl::StatusOr<std::shared_ptr<Segment>> Segment::Map(int fd, uint64_t bytes, uint64_t unbacked,
                                                      Pinner& pinner) {
  const uint64_t node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes == 0 || bytes > node_bytes) {
    return Invalid("a segment's bytes is %d, outside 1..%d, the memory of this node", bytes,
                   node_bytes);
  }
  if (const uint64_t available = unbacked > 0 ? AvailableHostBytes() : 0; unbacked > available) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "a segment needs %d bytes of host memory, and %d are available", unbacked, available));
  }
  const int flags = fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (data == MAP_FAILED)
    return absl::ResourceExhaustedError("the daemon cannot map a segment: " + DescribeError(errno));
  return std::shared_ptr<Segment>(new Segment({static_cast<std::byte*>(data), bytes}, pinner));
}

Segment::~Segment() {
  pin_.reset();
  munmap(memory_.data(), memory_.size());
}

}  // namespace rankmux::server
