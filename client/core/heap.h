#ifndef RANKMUX_CLIENT_CORE_HEAP_H_
#define RANKMUX_CLIENT_CORE_HEAP_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/mutex.h"
#include "client/core/reconnecting_session.h"

namespace rankmux::client {

// Where the daemon finds some bytes.
struct Region {
  bool operator==(const Region&) const = default;
  Region Slice(uint64_t skipped, uint64_t count) const {
    return {segment, offset + skipped, count, member, is_array};
  }

  uint64_t segment = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint32_t member = 0;    // Of a group, if the segment is not the leader's.
  uint32_t is_array = 0;  // If not zero, `segment` is the handle of an array.
};

void EncodeRegion(const Region& region, rankmux_v1_Region* message);

// Allocates from a few large segments, since each costs the daemon a mapping and pinning. If the
// carrier cannot share memory, the daemon makes a segment of the same size for each, and data is
// copied between them. Thread-safe.
class Heap {
 public:
  Heap(ReconnectingSession& session, SharedMappings& mappings)
      : session_(session), mappings_(mappings) {}

  // The most that one allocation can have. `ulimit -f` applies to shared memory too.
  static size_t LargestAllocation();

  // Whether a new segment has room for later allocations too.
  enum class Growth : uint8_t { kDoubling, kExact };

  // `bytes` must not be zero.
  std::byte* Allocate(size_t bytes, Growth growth = Growth::kDoubling);
  void Free(void* data);

  // Empty unless all the bytes lie in one segment.
  std::optional<Region> Find(std::span<const std::byte> bytes) const;

  // As Find, for the daemon of `other`, which is given that segment too. `other` must share memory,
  // and outlive this heap. Throws if that fails.
  Region Lend(std::span<const std::byte> bytes, ReconnectingSession& other);

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* data) const;
  };
  struct Segment {
    std::unique_ptr<std::byte, Unmap> memory;
    uint64_t handle;
    std::shared_ptr<const FileDescriptor> memfd;
    std::map<ReconnectingSession*, uint64_t> loans;  // Its handles in other daemons.

    size_t size() const { return memory.get_deleter().bytes; }
  };

  using Ranges = std::map<std::byte*, size_t>;  // Their lengths, by their first address.

  // Merges a free range with the next, if they touch within one segment.
  void MergeWithNext(Ranges::iterator first) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ReleaseEmptySegments() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Grow(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  ReconnectingSession& session_;
  SharedMappings& mappings_;
  mutable Mutex mutex_;
  size_t total_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<const std::byte*, Segment> segments_ ABSL_GUARDED_BY(mutex_);
  Ranges free_ ABSL_GUARDED_BY(mutex_);
  Ranges used_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_HEAP_H_
