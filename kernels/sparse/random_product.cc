#include "kernels/sparse/random_product.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/status.h"

namespace rankmux::sparse {

RandomProduct::RandomProduct(const RandomShape& shape, uint32_t seed)
    : shape_(shape), random_(seed) {
  const auto sizes = [&](int count) {
    std::vector<int32_t> list(count);
    for (int32_t& size : list) size = shape.sizes[random_() % shape.sizes.size()];
    return Keep(std::move(list));
  };
  product.rows.sizes = sizes(shape.rows);
  product.inner.sizes = sizes(shape.inner);
  product.columns.sizes = sizes(shape.columns);
}

RandomProduct& RandomProduct::MixOptions() {
  if (shape_.rows == shape_.inner && shape_.rows == shape_.columns) {
    product.inner.sizes = product.columns.sizes = product.rows.sizes;
    for (Matrix* matrix : {&product.a, &product.b, &product.c})
      matrix->symmetry = static_cast<Symmetry>(Draw(3));
  }
  product.a.transposed = Draw(2) == 0;
  product.b.transposed = Draw(2) == 0;
  product.alpha = std::array{1.0, -0.7, 30.0, 1.0, 0.0}[Draw(5)];
  product.beta = std::array{0.0, 1.0, -1.3}[Draw(3)];
  product.retain_sparsity = Draw(4) == 0;
  if (Draw(3) > 0) product.filter_eps = Draw(6) == 0 ? 0 : std::pow(10, -Draw(1 + shape_.decades));
  product.library = static_cast<Library>(Draw(2) * (1 + Draw(2)));
  for (Axis* axis : {&product.rows, &product.inner, &product.columns}) {
    const int elements = std::reduce(axis->sizes.begin(), axis->sizes.end());
    if (elements == 0) continue;
    if (Draw(6) == 0) axis->begin = Draw(elements);
    if (Draw(6) == 0) axis->end = axis->begin + 1 + Draw(elements - static_cast<int>(axis->begin));
  }
  const auto owners = [&](int count, int limit) {
    std::vector<int32_t> list(count);
    for (int32_t& owner : list) owner = Draw(limit);
    return Keep(std::move(list));
  };
  product.owners = {1 + Draw(3), 1 + Draw(3)};
  product.owners.of_row = owners(shape_.rows, product.owners.rows);
  product.owners.of_column = owners(shape_.columns, product.owners.columns);
  return *this;
}

RandomProduct& RandomProduct::Fill(int parts) {
  Fill(product.a, product.rows, product.inner, parts);
  Fill(product.b, product.inner, product.columns, parts);
  Fill(product.c, product.rows, product.columns, parts);
  return *this;
}

// The blocks and their values do not depend on the number of parts.
void RandomProduct::Fill(Matrix& matrix, const Axis& rows, const Axis& columns, int parts) {
  const auto row_sizes = (matrix.transposed ? columns : rows).sizes;
  const auto column_sizes = (matrix.transposed ? rows : columns).sizes;
  const auto count = static_cast<int64_t>(row_sizes.size() * column_sizes.size());
  std::vector<Block> places;
  std::geometric_distribution<int64_t> gap(std::min(shape_.occupancy, 1 - 1e-12));
  for (int64_t i = gap(random_); i < count; i += 1 + gap(random_)) {
    const Block place = {static_cast<int32_t>(i / column_sizes.size()),
                         static_cast<int32_t>(i % column_sizes.size())};
    if (matrix.symmetry == Symmetry::kNone || place.row <= place.column) places.push_back(place);
  }
  std::ranges::shuffle(places, random_);

  const size_t first = blocks_.size();
  blocks_.resize(first + parts);
  values_.resize(first + parts);
  for (const Block place : places) {
    const size_t part = first + Draw(parts);
    const double scale = std::pow(10, -Draw(1 + shape_.decades));
    blocks_[part].push_back(place);
    std::generate_n(std::back_inserter(values_[part]),
                    row_sizes[place.row] * column_sizes[place.column],
                    [&] { return std::uniform_real_distribution(-scale, scale)(random_); });
  }
  matrix.parts.clear();
  for (size_t part = first; part < blocks_.size(); ++part)
    matrix.parts.push_back({blocks_[part], values_[part]});
}

absl::StatusOr<Fetched> MultiplyAndFetch(Engine& engine, const Product& product) {
  ASSIGN_OR_RETURN(const auto result, engine.Multiply(product));
  return FetchAll(engine, *result);
}

}  // namespace rankmux::sparse
