#ifndef RANKMUX_KERNELS_SPARSE_ENGINE_H_
#define RANKMUX_KERNELS_SPARSE_ENGINE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/backend/worker.h"
#include "kernels/sparse/product.h"

namespace rankmux::sparse {

// How much of a result one owner gets.
struct Share {
  uint64_t blocks = 0, values = 0;
  uint64_t flops =
      0;  // Of the products for its blocks, including those that the filter has dropped.

  bool operator==(const Share&) const = default;
};

// The new C, wherever the engine has left it. Any engine of its back end can fetch it.
struct Result {
  virtual ~Result() = default;

  virtual uint64_t device_bytes() const { return 0; }

  Share total() const {
    Share sum;
    for (const Share& share : shares)
      sum = {sum.blocks + share.blocks, sum.values + share.values, sum.flops + share.flops};
    return sum;
  }

  std::vector<Share> shares;
};

// Where one share goes, as a Part with its blocks in order. The spans have the share's sizes.
struct Delivery {
  int share;
  std::span<Block> blocks;
  std::span<double> values;
};

// The sparse products of a back end, for one thread. Every method returns when its work is done.
class Engine : public KindEngine {
 public:
  static constexpr char kKind[] = "sparse";

  // Checks the blocks, and computes. It writes to none of the product's memory. The bits of the
  // result depend neither on the order of the blocks, nor on how they are cut into parts and
  // shares. REQUIRES: CheckShape(product) is OK.
  virtual absl::StatusOr<std::unique_ptr<Result>> Multiply(const Product& product) = 0;

  // The same with an earlier result in place of C's parts. Its flops are not counted again.
  virtual absl::StatusOr<std::unique_ptr<Result>> Continue(Product product, const Result& old_c);

  virtual absl::Status Fetch(const Result& result, std::span<const Delivery> deliveries) = 0;

  // Replaces a result by one that takes no device memory, or changes nothing.
  virtual absl::Status MoveToHost(std::unique_ptr<Result>& /*result*/) { return absl::OkStatus(); }
};

// All shares of a result, end to end.
struct Fetched {
  std::vector<Share> shares;
  std::vector<Block> blocks;
  std::vector<double> values;
};

absl::StatusOr<Fetched> FetchAll(Engine& engine, const Result& result);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_ENGINE_H_
