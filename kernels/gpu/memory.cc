// The accounts of device memory, for all runtimes.

#include <algorithm>
#include <atomic>

#include "absl/strings/str_format.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {
namespace {

std::atomic<uint64_t> allocated_bytes = 0, limit = UINT64_MAX;

uint64_t LeftAfter(uint64_t used) { return limit - std::min(used, limit.load()); }

}  // namespace

uint64_t AllocatedBytes() { return allocated_bytes; }

void LimitAllocatedBytes(uint64_t bytes) { limit = bytes; }

uint64_t SpareBytes() { return std::min(LeftAfter(allocated_bytes), FreeBytes()) / 10 * 9; }

Memory::Memory(Stream& stream, size_t bytes) : bytes_(bytes) {
  if (!stream.ok() || bytes == 0) return;
  if (const uint64_t left = LeftAfter(allocated_bytes.fetch_add(bytes)); bytes > left) {
    stream.Fail(absl::ResourceExhaustedError(absl::StrFormat(
        "%d bytes of device memory are needed, and the daemon's budget has %d left", bytes, left)));
  } else {
    data_ = Allocate(stream, bytes);
  }
  if (data_ == nullptr) allocated_bytes -= bytes;
}

Memory::~Memory() {
  if (data_ == nullptr) return;
  Free(data_);
  allocated_bytes -= bytes_;
}

}  // namespace rankmux::gpu
