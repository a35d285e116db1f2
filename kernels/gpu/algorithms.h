// Device-wide algorithms. Their temporary storage goes to `scratch`.

#ifndef RANKMUX_KERNELS_GPU_ALGORITHMS_H_
#define RANKMUX_KERNELS_GPU_ALGORITHMS_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/gpu/arena.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

struct KeysAndValues {
  uint32_t* keys;
  uint64_t* values;
};

inline int KeyBits(uint32_t key_limit) { return std::max<int>(1, std::bit_width(key_limit - 1)); }

// Sorts `from` into `to` by key, stably. Every key must be below `key_limit`.
void SortByKey(Stream& stream, Arena& scratch, KeysAndValues from, KeysAndValues to, int count,
               uint32_t key_limit);

struct WideKeys {
  uint64_t* keys;
  uint32_t* values;
};

// The same for keys that are below 2^key_bits.
void SortByKey(Stream& stream, Arena& scratch, WideKeys from, WideKeys to, int count, int key_bits);

// Replaces each value by the sum of those before it.
void ExclusiveSum(Stream& stream, Arena& scratch, uint64_t* values, int count);

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_ALGORITHMS_H_
