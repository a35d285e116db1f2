#ifndef RANKMUX_SERVER_SESSION_SEGMENT_H_
#define RANKMUX_SERVER_SESSION_SEGMENT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/file_descriptor.h"
#include "base/status.h"
#include "kernels/backend/backend.h"
#include "proto/rankmux.pb.h"
#include "server/scheduler/session_object.h"

namespace rankmux::server {

// Page-locks the segments of one session, up to a limit. Those beyond it work too, only more
// slowly.
class Pinner {
 public:
  Pinner(Backend& backend, uint64_t limit) : backend_(backend), limit_(limit) {}

  // `memory` stays pinned while the result lives, which may be longer than this object. Null if it
  // was not pinned. For the session's thread.
  std::shared_ptr<void> Pin(std::span<std::byte> memory);

 private:
  Backend& backend_;
  const uint64_t limit_;
  const std::shared_ptr<std::atomic<uint64_t>> pinned_ = std::make_shared<std::atomic<uint64_t>>();
};

// Memory that holds a client's bulk data, mapped and pinned for as long as this object lives. The
// client may write to it at any time.
class Segment final : public SessionObject {
 public:
  // Maps a memfd. It must be sealed against shrinking, or its owner could make the daemon fault.
  static absl::StatusOr<std::shared_ptr<Segment>> Attach(const FileDescriptor& memfd,
                                                         uint64_t bytes, Pinner& pinner);
  static absl::StatusOr<std::shared_ptr<Segment>> Create(uint64_t bytes, Pinner& pinner);

  ~Segment() override;
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  // The only way from a client's numbers to an address. `field` names the region in an error.
  template <class T>
  absl::StatusOr<std::span<T>> View(std::string_view field, const v1::Region& region) const {
    const uint64_t offset = region.offset(), bytes = region.bytes();
    if (offset > memory_.size() || bytes > memory_.size() - offset) {
      return Invalid("%s: %d bytes at offset %d exceed their segment of %d bytes", field, bytes,
                     offset, memory_.size());
    }
    if (offset % alignof(T) != 0 || bytes % sizeof(T) != 0) {
      return Invalid("%s: %d bytes at offset %d are no aligned array of %d-byte elements", field,
                     bytes, offset, sizeof(T));
    }
    return std::span(reinterpret_cast<T*>(memory_.data() + offset), bytes / sizeof(T));
  }

 private:
  // Maps `fd`, or private memory if that is negative. `unbacked` of the bytes have no pages yet,
  // so the node must have that much memory left.
  static absl::StatusOr<std::shared_ptr<Segment>> Map(int fd, uint64_t bytes, uint64_t unbacked,
                                                      Pinner& pinner);
  Segment(std::span<std::byte> memory, Pinner& pinner) : memory_(memory), pin_(pinner.Pin(memory)) {
    host_bytes = memory.size();
  }

  const std::span<std::byte> memory_;
  std::shared_ptr<void> pin_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_SEGMENT_H_
