#include "kernels/sparse/engine.h"

#include <cmath>

#include "base/host_memory.h"
#include "base/status.h"

namespace rankmux::sparse {

absl::StatusOr<std::unique_ptr<Result>> Engine::Continue(Product product, const Result& old_c) {
  ASSIGN_OR_RETURN(const Fetched fetched, FetchAll(*this, old_c));
  product.c.parts = {{fetched.blocks, fetched.values}};
  return Multiply(product);
}

absl::StatusOr<Fetched> FetchAll(Engine& engine, const Result& result) {
  const Share total = result.total();
  RETURN_IF_ERROR(
      CheckHostRoom("the product", 8 * static_cast<double>(total.blocks + total.values)));
  Fetched fetched = {result.shares, std::vector<Block>(total.blocks),
                     std::vector<double>(total.values, NAN)};
  std::vector<Delivery> deliveries;
  Share start;
  for (const Share& share : result.shares) {
    deliveries.push_back({static_cast<int>(deliveries.size()),
                          std::span(fetched.blocks).subspan(start.blocks, share.blocks),
                          std::span(fetched.values).subspan(start.values, share.values)});
    start = {start.blocks + share.blocks, start.values + share.values};
  }
  RETURN_IF_ERROR(engine.Fetch(result, deliveries));
  return fetched;
}

}  // namespace rankmux::sparse
