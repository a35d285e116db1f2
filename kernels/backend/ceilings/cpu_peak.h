#ifndef RANKMUX_KERNELS_BACKEND_CEILINGS_CPU_PEAK_H_
#define RANKMUX_KERNELS_BACKEND_CEILINGS_CPU_PEAK_H_

#include <cstdint>

namespace rankmux {

// Does about `count` multiply-adds as fast as one core can.
void SpendFmas(int64_t count);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_CEILINGS_CPU_PEAK_H_
