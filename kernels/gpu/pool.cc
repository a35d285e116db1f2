#include "kernels/gpu/pool.h"

#include <algorithm>
#include <iterator>

#include "base/rounding.h"

namespace rankmux::gpu {

void* Pool::Allocate(size_t bytes) {
  bytes = RoundUp(bytes, kAlignment);
  const MutexLock lock(mutex_);
  auto best = std::ranges::min_element(idle_, {}, [&](const auto& piece) {
    return piece.second >= bytes ? piece.second : SIZE_MAX;
  });
  if (best == idle_.end() || best->second < bytes) best = Grow(bytes);
  if (best == idle_.end()) return nullptr;
  const auto [data, size] = *best;
  idle_.erase(best);
  if (size > bytes) idle_.emplace(data + bytes, size - bytes);
  used_.emplace(data, bytes);
  return data;
}

void Pool::Free(void* data) {
  const MutexLock lock(mutex_);
  const auto freed = idle_.insert(used_.extract(static_cast<std::byte*>(data))).position;
  const auto join_next = [&](Pieces::iterator piece) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto next = std::next(piece);
    if (next == idle_.end() || next->first != piece->first + piece->second) return;
    if (!slabs_.contains(next->first)) piece->second += idle_.extract(next).mapped();
  };
  join_next(freed);
  if (freed != idle_.begin()) join_next(std::prev(freed));
}

uint64_t Pool::idle_bytes() const {
  const MutexLock lock(mutex_);
  uint64_t sum = 0;
  for (const auto& [data, bytes] : idle_) sum += bytes;
  return sum;
}

Pool::Pieces::iterator Pool::Grow(size_t bytes) {
  for (auto slab = slabs_.begin(); slab != slabs_.end();) {  // Releases those that are empty.
    const auto piece = idle_.find(slab->first);
    if (piece == idle_.end() || *piece != *slab) {
      ++slab;
      continue;
    }
    release_(idle_.extract(piece).key());
    slab = slabs_.erase(slab);
  }
  for (const size_t size : {std::max(bytes, kLeastSlab), bytes}) {
    if (auto* slab = static_cast<std::byte*>(acquire_(size))) {
      slabs_.emplace(slab, size);
      return idle_.emplace(slab, size).first;
    }
  }
  return idle_.end();
}

}  // namespace rankmux::gpu
