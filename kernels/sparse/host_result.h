#ifndef RANKMUX_KERNELS_SPARSE_HOST_RESULT_H_
#define RANKMUX_KERNELS_SPARSE_HOST_RESULT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bulk_vector.h"
#include "kernels/sparse/engine.h"
#include "kernels/sparse/validation.h"

namespace rankmux::sparse {

// A result in host memory.
class HostResult final : public Result {
 public:
  explicit HostResult(int num_shares) : blocks_(num_shares) { shares.resize(num_shares); }

  // Uninitialised memory that lives as long as this object. Fails if the host lacks it.
  absl::StatusOr<std::span<double>> Allocate(uint64_t count);

  // The block's values must lie in that memory. Each share's blocks must come in order, or be
  // sorted afterwards.
  void Add(int share, const HostBlock& block);
  void Sort();

  // Takes over the blocks, memory and flops of another.
  void Absorb(HostResult other);

  std::span<const HostBlock> blocks(int share) const { return blocks_[share]; }

  void Deliver(std::span<const Delivery> deliveries) const;

 private:
  std::vector<std::vector<HostBlock>> blocks_;
  std::vector<BulkVector<double>> memory_;
};

// The base of the engines whose results are all of that type.
class HostEngine : public Engine {
 public:
  absl::Status Fetch(const Result& result, std::span<const Delivery> deliveries) final {
    static_cast<const HostResult&>(result).Deliver(deliveries);
    return absl::OkStatus();
  }
};

// Fails with kResourceExhausted unless the host has room for so many doubles.
absl::Status CheckRoomForDoubles(uint64_t doubles);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_HOST_RESULT_H_
