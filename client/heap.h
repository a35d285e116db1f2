#ifndef RANKMUX_CLIENT_HEAP_H_
#define RANKMUX_CLIENT_HEAP_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "client/link.h"

namespace rankmux::client {

// Where the daemon finds some bytes.
struct Region {
  uint64_t segment = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// Allocates from a few large segments, since each costs the daemon a mapping and pinning. If the
// carrier cannot share memory, each segment has a twin of the same size in the daemon. Thread-safe.
class Heap {
 public:
  explicit Heap(Link& link) : link_(link) {}

  // `bytes` must not be zero.
  std::byte* Allocate(size_t bytes);
  void Free(void* data);

  // Empty unless all the bytes lie in one segment.
  std::optional<Region> Find(std::span<const std::byte> bytes) const;

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* data) const;
  };
  struct Segment {
    std::unique_ptr<std::byte, Unmap> memory;
    uint64_t handle;

    size_t size() const { return memory.get_deleter().bytes; }
  };

  void ReleaseEmptySegments();
  void Grow(size_t bytes);

  Link& link_;
  mutable std::mutex mutex_;
  size_t total_bytes_ = 0;

  // All by their first address. Free stretches never join across segments.
  std::map<const std::byte*, Segment> segments_;
  std::map<std::byte*, size_t> free_;
  std::map<std::byte*, size_t> used_;
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_HEAP_H_
