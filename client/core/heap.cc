#include "client/core/heap.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "base/rounding.h"
#include "base/system_limits.h"

namespace rankmux::client {
namespace {

constexpr size_t kAlignment = 64;
constexpr rlim_t kSpareDescriptors = 16;

// The heap doubles within these bounds, unless one allocation needs more.
constexpr size_t kLeastGrowth = size_t{4} << 20;
constexpr size_t kMostGrowth = size_t{256} << 20;

[[noreturn]] void ThrowNoMemory(size_t bytes, const std::string& reason) {
  throw Error(RANKMUX_RESOURCE_EXHAUSTED,
              "cannot allocate " + std::to_string(bytes) + " bytes of shared memory: " + reason);
}

// Returns the segment's handle. Without a memfd, the daemon makes a segment of its own.
uint64_t Announce(const FileDescriptor& memfd, size_t bytes, Channel& channel) {
  Message message;
  if (memfd.valid()) {
    rankmux_v1_AttachSegment_set_bytes(message.As(rankmux_v1_Request_mutable_attach_segment),
                                       bytes);
  } else {
    rankmux_v1_CreateSegment_set_bytes(message.As(rankmux_v1_Request_mutable_create_segment),
                                       bytes);
  }
  return rankmux_v1_Reply_handle(channel.Call(message, memfd.get()).get());
}

// Announces a segment now, and again to each restarted daemon. Returns its handle.
uint64_t Attach(const std::shared_ptr<const FileDescriptor>& memfd, size_t bytes,
                ReconnectingSession& session) {
  const auto announce = [=](Channel& channel) { return Announce(*memfd, bytes, channel); };
  return session.WithRetries([&](const SharedChannel& channel) {
    const uint64_t handle = announce(*channel);
    session.AddObject(handle, {announce, /*is_segment=*/true}, channel);
    return handle;
  });
}

}  // namespace

void EncodeRegion(const Region& region, rankmux_v1_Region* message) {
  const auto set_handle =
      region.is_array != 0 ? rankmux_v1_Region_set_array : rankmux_v1_Region_set_segment;
  set_handle(Allocated(message), region.segment);
  rankmux_v1_Region_set_offset(message, region.offset);
  rankmux_v1_Region_set_bytes(message, region.bytes);
  rankmux_v1_Region_set_member(message, region.member);
}

void Heap::Unmap::operator()(std::byte* data) const { munmap(data, bytes); }

size_t Heap::LargestAllocation() { return LimitOf(RLIMIT_FSIZE) / kAlignment * kAlignment; }

std::byte* Heap::Allocate(size_t bytes, Growth growth) {
  static const size_t node_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes > node_bytes) ThrowNoMemory(bytes, "the node has " + std::to_string(node_bytes));
  bytes = RoundUp(bytes, kAlignment);

  session_.owner().Check();
  const MutexLock lock(mutex_);
  const auto fits = [&](const auto& hole) { return hole.second >= bytes; };
  auto hole = std::ranges::find_if(free_, fits);
  if (hole == free_.end()) {
    // Under `ulimit -v`, what lies unused here could be what the program lacks.
    const size_t doubling = std::min({total_bytes_, kMostGrowth, LimitOf(RLIMIT_AS) / 256});
    const size_t size =
        RoundUp(growth == Growth::kExact ? bytes : std::max(bytes, doubling), kLeastGrowth);
    if (bytes > LargestAllocation()) ThrowNoMemory(bytes, DescribeError(EFBIG));
    ReleaseEmptySegments();
    Grow(std::min(size, LargestAllocation()));
    hole = std::ranges::find_if(free_, fits);
  }
  const auto [data, size] = *hole;
  if (size > bytes) free_.emplace(data + bytes, size - bytes);
  free_.erase(hole);
  used_.emplace(data, bytes);
  return data;
}

void Heap::Free(void* data) {
  session_.owner().Check();
  const MutexLock lock(mutex_);
  auto node = used_.extract(static_cast<std::byte*>(data));
  if (node.empty()) {
    throw Error(RANKMUX_INVALID_ARGUMENT, "data is not a live allocation of this client");
  }
  const auto hole = free_.insert(std::move(node)).position;
  MergeWithNext(hole);
  if (hole != free_.begin()) MergeWithNext(std::prev(hole));
}

void Heap::MergeWithNext(Ranges::iterator first) {
  const auto next = std::next(first);
  if (next != free_.end() && first->first + first->second == next->first &&
      !segments_.contains(next->first)) {
    first->second += next->second;
    free_.erase(next);
  }
}

std::optional<Region> Heap::Find(std::span<const std::byte> bytes) const {
  session_.owner().Check();
  const MutexLock lock(mutex_);
  const auto after = segments_.upper_bound(bytes.data());
  if (after == segments_.begin()) return std::nullopt;
  const auto& [start, segment] = *std::prev(after);
  const size_t offset = bytes.data() - start;
  if (offset > segment.size() || bytes.size() > segment.size() - offset) return std::nullopt;
  return Region{segment.handle, offset, bytes.size()};
}

Region Heap::Lend(std::span<const std::byte> bytes, ReconnectingSession& other) {
  Region region = Find(bytes).value();
  if (&other == &session_) return region;
  const MutexLock lock(mutex_);
  Segment& segment = segments_.at(bytes.data() - region.offset);
  if (!segment.loans.contains(&other))
    segment.loans.emplace(&other, Attach(segment.memfd, segment.size(), other));
  region.segment = segment.loans.at(&other);
  return region;
}

// Without this, a large buffer that keeps growing would leave an unused segment behind each time.
void Heap::ReleaseEmptySegments() {
  for (auto hole = free_.begin(); hole != free_.end();) {
    const auto segment = segments_.find(hole->first);
    if (segment == segments_.end() || segment->second.size() != hole->second) {
      ++hole;
      continue;
    }
    session_.Release(segment->second.handle);
    for (const auto& [other, handle] : segment->second.loans) other->Release(handle);
    mappings_.Remove(hole->first);
    total_bytes_ -= hole->second;
    segments_.erase(segment);
    hole = free_.erase(hole);
  }
}

void Heap::Grow(size_t bytes) {
  FileDescriptor memfd(memfd_create("rankmux", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  // Each segment keeps its descriptor, and many small ones must not leave the program without any.
  if (!segments_.empty() && memfd.get() + kSpareDescriptors > LimitOf(RLIMIT_NOFILE))
    ThrowNoMemory(bytes, DescribeError(EMFILE));
  // With its pages reserved now, a lack of memory is an error here and not a SIGBUS later.
  if (!memfd.valid() ||
      TEMP_FAILURE_RETRY(fallocate(memfd.get(), 0, 0, static_cast<off_t>(bytes))) != 0 ||
      fcntl(memfd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    ThrowNoMemory(bytes, DescribeError(errno));
  }
  void* mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memfd.get(), 0);
  if (mapped == MAP_FAILED) ThrowNoMemory(bytes, DescribeError(errno));
  auto* data = static_cast<std::byte*>(mapped);
  Segment segment = {{data, Unmap{bytes}}};

  segment.memfd = std::make_shared<FileDescriptor>(session_.shares_memory() ? std::move(memfd)
                                                                            : FileDescriptor());
  segment.handle = Attach(segment.memfd, bytes, session_);

  if (segment.memfd->valid()) mappings_.Add({data, bytes}, segment.memfd);
  segments_.emplace(data, std::move(segment));
  free_.emplace(data, bytes);
  total_bytes_ += bytes;
}

}  // namespace rankmux::client
