#include "client/cp2k/dbm/batch_seam.h"

#include <string>

#include "client/cp2k/accounts.h"

namespace rankmux::cp2k {
namespace {

DbmSettings settings;

}  // namespace

const DbmSettings& Dbm() { return settings; }

void InstallDbmBatchSeam(const Host& host) {
  const Layouts* layouts = host.release.layouts();
  std::optional<Reason> reason = host.obstacle;
  if (layouts == nullptr || original::next_tick.get() == nullptr ||
      original::process_batch.get() == nullptr || original::allocate_promised.get() == nullptr) {
    reason = reason.value_or(Reason::kUnknownRelease);
  }
  if (host.opens_gpu) reason = Reason::kGpuBuild;
  if (ModeOf(Kind::kDbm) == "none") reason = Reason::kSwitchedOff;
  if (reason)
    return Observe(Symbol::dbm_multiply_cpu_process_batch,
                   [reason] { CountDeclined(Kind::kDbm, *reason); });

  settings = {.layouts = layouts,
              .num_threads = reinterpret_cast<int (*)()>(FindOutsideShim("omp_get_num_threads")),
              .offloads_all = ModeOf(Kind::kDbm) == "all"};
  original::next_tick.RedirectTo(NextServedTick);
  original::process_batch.RedirectTo(ProcessServedBatch);
}

}  // namespace rankmux::cp2k
