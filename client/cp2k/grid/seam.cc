#include "client/cp2k/grid/seam.h"

#include <functional>
#include <string>

#include "client/cp2k/accounts.h"
#include "client/cp2k/grid/device_levels.h"
#include "client/cp2k/grid/trial.h"
#include "client/cp2k/recording.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k {
namespace {

bool opens_gpu = false;

void ObserveCalls(const std::function<void()>& observer) {
  Observe(Symbol::grid_collocate_task_list, observer);
  Observe(Symbol::grid_integrate_task_list, observer);
}

// Finds out whether the input sends the grid work to a back end that the seam does not replace.
void NoteBackend(int backend, bool validate, bool apply_cutoff) {
  original::set_config(backend, validate, apply_cutoff);
  const bool is_replaced = backend == kCpuBackend || (backend == kAutoBackend && !opens_gpu);
  DeviceLevels::OfThisRank().Allow(is_replaced && !validate && !IsRecording() && !IsVerifying());
  if (is_replaced) return ObserveCalls(nullptr);
  if (backend != kReferenceBackend && backend != kDgemmBackend)
    return ObserveCalls([] { CountDeclined(Kind::kGrid, Reason::kGpuBuild); });

  const Reason reason =
      backend == kDgemmBackend ? Reason::kBackendDgemm : Reason::kBackendReference;
  ObserveCalls([reason] {
    CountDeclined(Kind::kGrid, reason);
    WarnOnce(RunCounters::Warning::kBypassed,
             std::string("the input has &GLOBAL/&GRID ") +
                 node::kReasonNames[static_cast<size_t>(reason)] + ", which passes rankmux by",
             "CP2K does the grid work itself");
  });
}

}  // namespace

void InstallGridSeam(const Host& host) {
  std::optional<Reason> reason =
      ModeOf(Kind::kGrid) == "none" ? Reason::kSwitchedOff : host.obstacle;
  if (!reason && !host.release.IsKnown() && (host.opens_gpu || !GridRoutinesPassTrial())) {
    WarnOnce(RunCounters::Warning::kFailedTrial,
             "the grid routines of this CP2K are not those that the shim knows",
             "CP2K does the grid work itself");
    reason = Reason::kUnknownRelease;
  }
  if (reason) return ObserveCalls([reason] { CountDeclined(Kind::kGrid, *reason); });

  opens_gpu = host.opens_gpu;
  if (host.is_newer) CheckFirstGridCalls();
  if (host.release.IsKnown() && original::set_config.get() != nullptr)
    original::set_config.RedirectTo(NoteBackend);
  original::create_list.RedirectTo(CreateServedList);
  original::free_list.RedirectTo(FreeServedList);
  original::collocate.RedirectTo(CollocateServedList);
  original::integrate.RedirectTo(IntegrateServedList);
  if (host.opens_gpu) return;  // Its buffers have a part on the device, which only it can make.
  original::create_buffer.RedirectTo(CreateSharedBuffer);
  original::free_buffer.RedirectTo(FreeSharedBuffer);
}

}  // namespace rankmux::cp2k
