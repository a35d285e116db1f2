// Computes a product that does not fit the device. It is halved, by rows, by columns or along the
// inner dimension, until each piece does. The result is put together on the host.

#ifndef RANKMUX_KERNELS_SPARSE_SLABS_H_
#define RANKMUX_KERNELS_SPARSE_SLABS_H_

#include <cstdint>
#include <functional>
#include <span>

#include "absl/status/statusor.h"
#include "kernels/sparse/host_result.h"
#include "kernels/sparse/product.h"
#include "kernels/sparse/rules.h"

namespace rankmux::sparse {

// A product, or some of its blocks, with the rules that hold in place of its own options.
struct Slab {
  const Product& product;
  Rules rules;
};

// Fails with a Shortage if the slab does not fit.
using MultiplySlab = std::function<absl::StatusOr<HostResult>(const Slab&)>;

// `room` is the bytes that the device has free.
absl::StatusOr<HostResult> MultiplyInSlabs(const Product& product, uint64_t room,
                                           const MultiplySlab& multiply);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_SLABS_H_
