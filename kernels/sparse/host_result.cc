#include "kernels/sparse/host_result.h"

#include <algorithm>
#include <iterator>

#include "base/host_memory.h"
#include "base/status.h"

namespace rankmux::sparse {

absl::Status CheckRoomForDoubles(uint64_t doubles) {
  return CheckHostRoom("the product", static_cast<double>(doubles) * sizeof(double));
}

absl::StatusOr<std::span<double>> HostResult::Allocate(uint64_t count) {
  RETURN_IF_ERROR(CheckRoomForDoubles(count));
  return std::span(memory_.emplace_back(count));
}

void HostResult::Add(int share, const HostBlock& block) {
  blocks_[share].push_back(block);
  ++shares[share].blocks;
  shares[share].values += block.size();
}

void HostResult::Sort() {
  for (auto& blocks : blocks_) std::ranges::sort(blocks, {}, &HostBlock::place);
}

void HostResult::Absorb(HostResult other) {
  for (int share = 0; share < std::ssize(shares); ++share) {
    for (const HostBlock& block : other.blocks_[share]) Add(share, block);
    shares[share].flops += other.shares[share].flops;
  }
  std::ranges::move(other.memory_, std::back_inserter(memory_));
}

void HostResult::Deliver(std::span<const Delivery> deliveries) const {
  for (const Delivery& delivery : deliveries) {
    auto place = delivery.blocks.begin();
    auto value = delivery.values.begin();
    for (const HostBlock& block : blocks_[delivery.share]) {
      *place++ = block.place;
      value = std::copy_n(block.values, block.size(), value);
    }
  }
}

}  // namespace rankmux::sparse
