#include "kernels/pw/waves.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/host_memory.h"
#include "base/in_parallel.h"
#include "base/rounding.h"
#include "base/status.h"
#include "kernels/pw/validation.h"

namespace rankmux::pw {
namespace {

constexpr int32_t kUnlisted = INT32_MAX;

int32_t OppositeOf(int32_t slot, const Int3& size) {
  int32_t opposite = 0, stride = 1;
  for (const int32_t points : size) {
    opposite += (points - slot % points) % points * stride;
    slot /= points;
    stride *= points;
  }
  return opposite;
}

}  // namespace

absl::StatusOr<Waves> Waves::Create(const Int3& size,
                                    std::span<const std::span<const int32_t>> slots) {
  RETURN_IF_ERROR(CheckSize(size));
  if (slots.size() > kMaxParts)
    return Invalid("slots has %d lists, and the limit is %d", slots.size(), kMaxParts);
  Waves waves(size);
  std::vector<int64_t> starts = {0};
  for (const std::span<const int32_t> list : slots) {
    waves.list_lengths_.push_back(std::ssize(list));
    starts.push_back(starts.back() + std::ssize(list));
  }
  const int64_t points = PointsOf(size), count = starts.back();
  const bool is_half = count != points;
  if (is_half && 2 * count != points + 1) {
    return Invalid("slots has %d waves, and the grid has %d, or half of them if that is odd", count,
                   points);
  }
  const uint64_t bytes = points * sizeof(int32_t);
  RETURN_IF_ERROR(CheckHostRoom("the table of waves", static_cast<double>(bytes)));
  BulkVector<int32_t>& entries = waves.entries_;
  entries.resize(RoundUp(points, 2));
  InParallel(std::ssize(entries), bytes, [&](int64_t begin, int64_t end) {
    std::fill(entries.begin() + begin, entries.begin() + end, kUnlisted);
  });

  // Two threads write the same slot only if it is listed twice. Another slot then stays unlisted,
  // which is reported below.
  const auto enter = [&](int32_t slot, int32_t entry) {
    std::atomic_ref(entries[slot]).store(entry, std::memory_order_relaxed);
  };
  std::atomic<int32_t> stray = 0;
  InParallel(std::ssize(slots), bytes, [&](int64_t begin, int64_t end) {
    for (int64_t list = begin; list < end; ++list) {
      auto entry = static_cast<int32_t>(starts[list]);
      for (const volatile int32_t& shared : slots[list]) {
        const int32_t slot = shared;
        if (slot < 0 || slot >= points) return stray.store(slot);
        if (is_half) enter(OppositeOf(slot, size), ~entry);
        enter(slot, entry++);
      }
    }
  });
  if (stray != 0) return Invalid("a slot is %d, outside 0..%d", stray.load(), points - 1);
  if (const int64_t missing = std::ranges::find(entries, kUnlisted) - entries.begin();
      missing < points) {
    return Invalid("slots lacks %d, and has another wave twice", missing);
  }
  return waves;
}

// Each element of the array takes two entries.
absl::StatusOr<const int32_t*> Waves::CopyToDevice(ArrayEngine& engine, DeviceArray& array) const {
  const std::span pairs(reinterpret_cast<const double*>(entries_.data()), entries_.size() / 2);
  RETURN_IF_ERROR(engine.Grow(array, std::ssize(pairs)));
  RETURN_IF_ERROR(engine.Write(array.span(), pairs));
  return reinterpret_cast<const int32_t*>(array.span().data);
}

}  // namespace rankmux::pw
