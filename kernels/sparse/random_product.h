// Seeded products, for tests and the self-test.

#ifndef RANKMUX_KERNELS_SPARSE_RANDOM_PRODUCT_H_
#define RANKMUX_KERNELS_SPARSE_RANDOM_PRODUCT_H_

#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/sparse/engine.h"

namespace rankmux::sparse {

struct RandomShape {
  int rows, inner, columns;    // In blocks.
  std::vector<int32_t> sizes;  // Each block's sides are among these.
  double occupancy = 0.5;
  int decades = 0;  // Blocks are scaled down by up to so many powers of ten.
};

// Owns the memory that `product` points to. The same seed gives the same product.
class RandomProduct {
 public:
  // With the default options. Call Fill when they are set.
  RandomProduct(const RandomShape& shape, uint32_t seed);
  RandomProduct(const RandomProduct&) = delete;
  RandomProduct& operator=(const RandomProduct&) = delete;

  // Draws all options. Symmetries need a square shape, and give all axes the same sizes.
  RandomProduct& MixOptions();

  // Draws the blocks, and deals them out to so many parts in no order.
  RandomProduct& Fill(int parts = 1);

  Product product;

 private:
  int Draw(int count) { return static_cast<int>(random_() % count); }
  std::span<const int32_t> Keep(std::vector<int32_t> list) {
    return lists_.emplace_back(std::move(list));
  }
  void Fill(Matrix& matrix, const Axis& rows, const Axis& columns, int parts);

  const RandomShape shape_;
  std::mt19937 random_;
  std::deque<std::vector<int32_t>> lists_;
  std::deque<std::vector<Block>> blocks_;
  std::deque<std::vector<double>> values_;
};

absl::StatusOr<Fetched> MultiplyAndFetch(Engine& engine, const Product& product);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_RANDOM_PRODUCT_H_
