#include "client/cp2k/dbm/seam.h"

#include <string>

#include "base/environment.h"

namespace rankmux::cp2k {
namespace {

DbmSettings settings;

}  // namespace

const DbmSettings& Dbm() { return settings; }

void InstallDbmSeam(const Host& host) {
  const std::string mode = GetEnv("RANKMUX_DBM").value_or("auto");
  const Layouts* layouts = host.release.layouts();
  if (mode == "none" || host.opens_gpu || layouts == nullptr ||
      original::next_tick.get() == nullptr || original::process_batch.get() == nullptr ||
      original::allocate_promised.get() == nullptr) {
    return;
  }
  settings = {.layouts = layouts,
              .num_threads = reinterpret_cast<int (*)()>(FindOutsideShim("omp_get_num_threads")),
              .offloads_all = mode == "all"};
  original::next_tick.RedirectTo(NextServedTick);
  original::process_batch.RedirectTo(ProcessServedBatch);
}

}  // namespace rankmux::cp2k
