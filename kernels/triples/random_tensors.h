// Seeded jobs for tests and the self-test.

#ifndef RANKMUX_KERNELS_TRIPLES_RANDOM_TENSORS_H_
#define RANKMUX_KERNELS_TRIPLES_RANDOM_TENSORS_H_

#include <cstddef>
#include <memory>

#include "kernels/triples/host_tensors.h"

namespace rankmux::triples {

// Returns sealed random tensors, which were written in pieces of up to `most` doubles. They lack
// Fph if 3 divides nv.
std::shared_ptr<const HostTensors> RandomTensors(const Problem& problem, size_t most = 1 << 30);

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_RANDOM_TENSORS_H_
