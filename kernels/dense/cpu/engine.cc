// The CPU's engine for dense matrices. It works on one thread, since it is there to test the path
// that a GPU takes: the ranks' own libraries are faster.

#include "kernels/dense/engine.h"

#include <algorithm>
#include <vector>

#include "base/bulk_vector.h"
#include "base/host_memory.h"
#include "base/rounding.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/backend/host_linear_algebra.h"
#include "kernels/dense/routines.h"

namespace rankmux::dense {
namespace {

class CpuSteps final : public Steps {
 public:
  explicit CpuSteps(Heartbeat& heartbeat) : heartbeat_(heartbeat) {}

 private:
  void* Allocate(size_t bytes) override {
    if (status_.ok()) status_ = CheckHostRoom("a matrix", static_cast<double>(bytes));
    if (!status_.ok()) return nullptr;
    return memory_.emplace_back(RoundUp(bytes, sizeof(double)) / sizeof(double)).data();
  }
  void Upload(std::span<const Copy> copies) override {
    if (!status_.ok()) return;
    for (const auto& [to, from] : copies) std::ranges::copy(from, to);
  }
  void Download(std::span<const Copy> copies) override {
    if (!status_.ok()) return;
    for (const auto& [from, to] : copies) std::copy_n(from, to.size(), to.begin());
  }
  void Move(const Gathering& gathering, int32_t* flag) override { MoveAll(gathering, flag); }
  void Move(const Scattering& scattering, int32_t* flag) override { MoveAll(scattering, flag); }
  void WithLibrary(const std::function<absl::Status(LinearAlgebra&)>& work) override {
    if (status_.ok()) status_ = work(*library_);
  }
  absl::Status Wait() override { return status_; }

  void MoveAll(const auto& mover, int32_t* flag) {
    if (!status_.ok()) return;
    for (int32_t column = 0; column < mover.whole.columns; ++column) {
      heartbeat_.Beat();
      for (int32_t row = 0; row < mover.whole.rows; ++row) {
        if (!mover.Move(row, column)) *flag = 1;
      }
    }
  }

  Heartbeat& heartbeat_;
  const std::unique_ptr<LinearAlgebra> library_ = NewHostLinearAlgebra();
  std::vector<BulkVector<double>> memory_;
  absl::Status status_;
};

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<Outcome> Run(const Call& call) override {
    CpuSteps steps(heartbeat_);
    return RunRoutine(call, steps);
  }

  absl::StatusOr<Outcome> Gather(const Matrix& matrix, bool is_complex, DeviceSpan to) override {
    CpuSteps steps(heartbeat_);
    return GatherWhole(matrix, is_complex, to, steps);
  }

 private:
  Heartbeat& heartbeat_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::dense
