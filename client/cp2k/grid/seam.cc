#include "client/cp2k/grid/seam.h"

namespace rankmux::cp2k {

void InstallGridSeam(const Host& host) {
  original::create_list.RedirectTo(CreateServedList);
  original::free_list.RedirectTo(FreeServedList);
  original::collocate.RedirectTo(CollocateServedList);
  original::integrate.RedirectTo(IntegrateServedList);
  if (host.opens_gpu) return;  // Its buffers have a part on the device, which only it can make.
  original::create_buffer.RedirectTo(CreateSharedBuffer);
  original::free_buffer.RedirectTo(FreeSharedBuffer);
}

}  // namespace rankmux::cp2k
