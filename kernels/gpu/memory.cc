// Counts allocated device memory and enforces the limit on it, for all runtimes.

#include <algorithm>
#include <atomic>

#include "kernels/backend/shortage.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {
namespace {

std::atomic<uint64_t> allocated_bytes = 0, limit = UINT64_MAX;

uint64_t LeftAfter(uint64_t used) { return limit - std::min(used, limit.load()); }

bool Reserve(uint64_t bytes) {
  uint64_t used = allocated_bytes;
  do {
    if (bytes > LeftAfter(used)) return false;
  } while (!allocated_bytes.compare_exchange_weak(used, used + bytes));
  return true;
}

}  // namespace

uint64_t AllocatedBytes() { return allocated_bytes; }

void LimitAllocatedBytes(uint64_t bytes) { limit = bytes; }

uint64_t AvailableBytes() { return std::min(LeftAfter(allocated_bytes), FreeBytes()); }

absl::Status NoRoomFor(uint64_t bytes) {
  return Shortage{bytes, allocated_bytes, AvailableBytes()}.AsStatus();
}

absl::StatusOr<uint64_t> RoomForPieces() {
  const uint64_t room = AvailableBytes(), half = (room + AllocatedBytes()) / 2;
  if (room < half) return NoRoomFor(half);
  return room;
}

Memory::Memory(Stream& stream, size_t bytes) : bytes_(bytes) {
  if (!stream.ok() || bytes == 0) return;
  if (Reserve(bytes)) {
    data_ = Allocate(stream, bytes);
    if (data_ != nullptr) return;
    allocated_bytes -= bytes;
  }
  if (stream.ok()) stream.Fail(NoRoomFor(bytes));
}

Memory::~Memory() {
  if (data_ == nullptr) return;
  Free(data_);
  allocated_bytes -= bytes_;
}

}  // namespace rankmux::gpu
