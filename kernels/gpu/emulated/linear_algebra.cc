// linear_algebra.h for the emulator, whose streams never have work pending.

#include "kernels/gpu/linear_algebra.h"

#include "kernels/backend/host_linear_algebra.h"

namespace rankmux::gpu {

std::unique_ptr<LinearAlgebra> NewLinearAlgebra(Stream& /*stream*/) {
  return NewHostLinearAlgebra();
}

}  // namespace rankmux::gpu
