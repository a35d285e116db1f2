// The instruction sets that Highway compiles the CPU kernels for. Include it before Highway.

#ifndef RANKMUX_KERNELS_BACKEND_HIGHWAY_TARGETS_H_
#define RANKMUX_KERNELS_BACKEND_HIGHWAY_TARGETS_H_

// Arrays of vectors need a size that is known when compiling, and the other sets gain little.
// Arm keeps NEON without its extensions.
#define HWY_DISABLED_TARGETS                                                               \
  (HWY_ALL_SVE | HWY_RVV | HWY_NEON | HWY_NEON_BF16 | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | \
   HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)

#endif  // RANKMUX_KERNELS_BACKEND_HIGHWAY_TARGETS_H_
