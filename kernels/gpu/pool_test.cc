#include "kernels/gpu/pool.h"

#include <algorithm>
#include <map>
#include <memory>
#include <random>

#include "gtest/gtest.h"

namespace rankmux::gpu {
namespace {

constexpr size_t kRoom = 8 * Pool::kLeastSlab;

// A pool on a fake device, which places slabs end to end where it can. Their memory is never
// touched.
class PoolTest : public testing::Test {
 protected:
  void* Acquire(size_t bytes) {
    std::byte* next = device_.get();
    for (const auto& [slab, size] : slabs_) {
      if (next + bytes <= slab) break;
      next = slab + size;
    }
    return next + bytes <= device_.get() + kRoom ? slabs_.emplace(next, bytes).first->first
                                                 : nullptr;
  }

  const std::unique_ptr<std::byte[]> device_ = std::make_unique_for_overwrite<std::byte[]>(kRoom);
  std::map<std::byte*, size_t> slabs_;
  Pool pool_{[this](size_t bytes) { return Acquire(bytes); },
             [this](void* slab) { EXPECT_EQ(slabs_.erase(static_cast<std::byte*>(slab)), 1); }};
};

TEST_F(PoolTest, PiecesLieApartAndInOneSlabAndAllComesBack) {
  std::mt19937 random(1);
  std::map<std::byte*, size_t> pieces;
  for (int step = 0; step < 5000; ++step) {
    if (random() % 40 < pieces.size()) {
      pool_.Free(pieces.extract(std::next(pieces.begin(), random() % pieces.size())).key());
      continue;
    }
    const size_t bytes = 1 + random() % (2 * Pool::kLeastSlab >> random() % 12);
    auto* data = static_cast<std::byte*>(pool_.Allocate(bytes));
    if (data == nullptr) continue;
    const auto [slab, size] = *std::prev(slabs_.upper_bound(data));
    ASSERT_LE(data + bytes, slab + size);
    ASSERT_EQ((data - slab) % Pool::kAlignment, 0);
    ASSERT_TRUE(std::ranges::all_of(pieces, [&](const auto& other) {
      return other.first + other.second <= data || data + bytes <= other.first;
    }));
    pieces.emplace(data, bytes);
  }
  for (const auto& [data, bytes] : pieces) pool_.Free(data);
  EXPECT_NE(pool_.Allocate(kRoom), nullptr);
  EXPECT_EQ(pool_.idle_bytes(), 0);
  EXPECT_EQ(pool_.Allocate(1), nullptr);
}

TEST_F(PoolTest, TheLastRoomIsUsed) {
  ASSERT_NE(pool_.Allocate(kRoom - Pool::kAlignment), nullptr);
  EXPECT_NE(pool_.Allocate(1), nullptr);
}

}  // namespace
}  // namespace rankmux::gpu
