// The definition of a batch of block products, task by task and element by element.

#include "kernels/backend/reference_backend.h"
#include "kernels/multiply/engine.h"
#include "kernels/multiply/host_engine.h"

namespace rankmux::multiply {
namespace {

void AddProduct(const Task& task, double alpha, const double* a, const double* b, double* c) {
  for (int64_t j = 0; j < task.n; ++j) {
    for (int64_t i = 0; i < task.m; ++i) {
      double sum = 0;
      for (int64_t l = 0; l < task.k; ++l) {
        sum += a[task.a + l * task.m + i] * b[task.b + l * task.n + j];
      }
      c[task.c + j * task.m + i] += alpha * sum;
    }
  }
}

class ReferenceEngine final : public HostEngine {
 public:
  explicit ReferenceEngine(const ReferenceContext& context) : heartbeat_(context.heartbeat) {}

 private:
  void Multiply(std::span<const SortedBatch> batches, int repeats) override {
    for (const auto& [tasks, alpha, a, b, c] : batches) {
      for (int repeat = 0; repeat < repeats; ++repeat) {
        for (const Task& task : tasks) {
          AddProduct(task, alpha, a, b, c);
          heartbeat_.Beat();
        }
      }
    }
  }

  Heartbeat& heartbeat_;
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::multiply
