#ifndef RANKMUX_SERVER_SEGMENT_H_
#define RANKMUX_SERVER_SEGMENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/backend.h"
#include "kernels/status.h"
#include "proto/file_descriptor.h"
#include "proto/rankmux.pb.h"

namespace rankmux::server {

// Memory that holds a client's bulk data, mapped and pinned for as long as this object lives. The
// client may write to it at any time.
class Segment {
 public:
  // Maps a memfd. It must be sealed against shrinking, or its owner could make the daemon fault.
  static absl::StatusOr<std::shared_ptr<Segment>> Attach(const FileDescriptor& memfd,
                                                         uint64_t bytes, Backend& backend);
  static absl::StatusOr<std::shared_ptr<Segment>> Create(uint64_t bytes, Backend& backend);

  ~Segment();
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
  static absl::StatusOr<std::shared_ptr<Segment>> Map(int fd, uint64_t bytes, Backend& backend);
  Segment(std::span<std::byte> memory, Backend& backend)
      : memory_(memory), pin_(backend.Pin(memory)) {}

  const std::span<std::byte> memory_;
  std::shared_ptr<void> pin_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SEGMENT_H_
