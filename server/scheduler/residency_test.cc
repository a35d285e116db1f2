#include "server/scheduler/residency.h"

#include <random>
#include <thread>

#include "base/status.h"
#include "gtest/gtest.h"
#include "kernels/backend/shortage.h"

namespace rankmux::server {
namespace {

// A device of 100 bytes.
class Device {
 public:
  absl::Status Take(uint64_t bytes) {
    const MutexLock lock(mutex_);
    if (used_ + bytes > 100) return Shortage{bytes, used_, 100 - used_}.AsStatus();
    used_ += bytes;
    return absl::OkStatus();
  }
  void Give(uint64_t bytes) {
    const MutexLock lock(mutex_);
    used_ -= bytes;
  }

 private:
  Mutex mutex_;
  uint64_t used_ ABSL_GUARDED_BY(mutex_) = 0;
};

class Block final : public Resident {
 public:
  Block(Device& device, uint64_t bytes) : device_(device), bytes_(bytes) {}
  ~Block() override { device_.Give(device_bytes); }

 private:
  absl::Status Load(Worker& /*worker*/) override {
    RETURN_IF_ERROR(device_.Take(bytes_));
    device_bytes = bytes_;
    return absl::OkStatus();
  }
  absl::Status Evict(Worker& /*worker*/) override {
    device_.Give(bytes_);
    return absl::OkStatus();
  }

  Device& device_;
  const uint64_t bytes_;
};

class ResidencyTest : public testing::Test {
 protected:
  std::shared_ptr<Block> NewBlock(uint64_t bytes) { return residency_.Make<Block>(device_, bytes); }

  // As the scheduler runs a job that needs some blocks and scratch memory.
  absl::Status Use(const std::vector<Resident*>& blocks, uint64_t scratch) {
    Worker worker;
    const auto work = [&] {
      for (Resident* block : blocks) RETURN_IF_ERROR(block->Fetch(worker));
      RETURN_IF_ERROR(device_.Take(scratch));
      std::this_thread::yield();
      for (const Resident* block : blocks) EXPECT_GT(block->device_bytes, 0);
      device_.Give(scratch);
      return absl::OkStatus();
    };
    if (const auto sharing = residency_.ShareDevice(); work().ok()) return absl::OkStatus();
    return residency_.RunAlone(worker, blocks, work);
  }

  Device device_;
  Residency residency_;
};

TEST_F(ResidencyTest, ARefusalCountsAllThatTheJobNeeds) {
  const auto bystander = NewBlock(10), block = NewBlock(60);
  ASSERT_TRUE(Use({bystander.get()}, 0).ok());
  EXPECT_EQ(Use({block.get()}, 41).message(),
            "at least 101 bytes of device memory are needed, and 100 are available");
  EXPECT_EQ(bystander->device_bytes, 10);
  EXPECT_TRUE(Use({block.get()}, 40).ok());
  EXPECT_EQ(bystander->device_bytes, 0);
}

TEST_F(ResidencyTest, WhatFitsAloneSucceedsWhateverOthersMakeUseAndFree) {
  const auto shared = NewBlock(20);
  std::vector<std::jthread> threads(6);
  for (unsigned seed = 0; std::jthread& thread : threads) {
    thread = std::jthread([&, random = std::minstd_rand(++seed)]() mutable {
      std::shared_ptr<Block> own = NewBlock(50);
      for (int i = 0; i < 2000; ++i) {
        if (random() % 3 == 0) own = NewBlock(1 + random() % 50);
        ASSERT_TRUE(Use({shared.get(), own.get()}, random() % 31).ok());
      }
    });
  }
  threads.clear();
  EXPECT_GT(residency_.evictions(), 0);
}

}  // namespace
}  // namespace rankmux::server
