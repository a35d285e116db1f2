// The CPU back end. It computes one batch at a time, on all processors in the daemon's CPU mask.

#include <algorithm>

#include "absl/strings/str_format.h"
#include "hwy/aligned_allocator.h"
#include "hwy/contrib/thread_pool/thread_pool.h"
#include "kernels/backend/backend.h"
#include "kernels/backend/ceilings/cpu_peak.h"
#include "kernels/backend/ceilings/stopwatch.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/backend/host_arrays.h"

namespace rankmux {
namespace {

// Threads besides the caller's.
size_t HelperThreads() { return std::min(hwy::ThreadPool::MaxThreads(), hwy::pool::kMaxThreads); }

std::string Name() { return absl::StrFormat("%d CPU threads", HelperThreads() + 1); }

class CpuBackend final : public Backend {
 public:
  std::string device_name() const override { return Name(); }
  std::vector<std::string> kinds() const override { return CpuEngines::Kinds(); }

  Worker NewWorker() override {
    Worker worker = {.arrays = NewHostArrayEngine()};
    CpuEngines::Equip(worker, {*pool_, *worker.heartbeat});
    return worker;
  }

  absl::StatusOr<Ceilings> MeasureCeilings() override {
    constexpr int64_t kFmas = int64_t{1} << 28;
    const auto pool = hwy::MakeUniqueAligned<hwy::ThreadPool>(HelperThreads());
    const double seconds = BestSeconds(
        [&] { pool->Run(0, pool->NumWorkers(), [](uint64_t, size_t) { SpendFmas(kFmas); }); });
    const double rate = static_cast<double>(kFmas * pool->NumWorkers()) / seconds;
    return Ceilings{.fmas_per_second = rate, .matrix_fmas_per_second = rate};
  }

 private:
  hwy::AlignedUniquePtr<hwy::ThreadPool> pool_ =
      hwy::MakeUniqueAligned<hwy::ThreadPool>(HelperThreads());
};

absl::StatusOr<std::vector<Device>> List() { return std::vector<Device>{{"cpu", Name()}}; }

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& /*id*/) {
  return std::make_unique<CpuBackend>();
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::List, .open = rankmux::Open};
