// Device-wide algorithms, from the vendor's library. Their temporary storage goes to `scratch`.

#ifndef RANKMUX_KERNELS_GPU_ALGORITHMS_H_
#define RANKMUX_KERNELS_GPU_ALGORITHMS_H_

#include <cstdint>

#include "kernels/gpu/arena.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

struct KeysAndValues {
  uint32_t* keys;
  uint64_t* values;
};

// A stable sort of keys that are below `key_limit`.
void SortByKey(Stream& stream, Arena& scratch, KeysAndValues from, KeysAndValues to, int count,
               uint32_t key_limit);

// Replaces each value by the sum of those before it.
void ExclusiveSum(Stream& stream, Arena& scratch, uint64_t* values, int count);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ALGORITHMS_H_
