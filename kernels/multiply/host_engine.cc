#include "kernels/multiply/host_engine.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernels/multiply/validation.h"

namespace rankmux::multiply {
namespace {

// A mapping grows without a copy, and its zeros cost nothing until they are touched.
struct HostArray final : Array {
  ~HostArray() override {
    if (!values.empty()) munmap(values.data(), values.size_bytes());
  }
  int64_t length() const override { return std::ssize(values); }

  std::span<double> values;
};

double* DataOf(const Array& array) { return static_cast<const HostArray&>(array).values.data(); }

}  // namespace

std::unique_ptr<Array> HostEngine::NewArray() { return std::make_unique<HostArray>(); }

absl::Status HostEngine::Grow(Array& array, int64_t length) {
  std::span<double>& values = static_cast<HostArray&>(array).values;
  const size_t bytes = length * sizeof(double);
  void* data = values.empty() ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                              : mremap(values.data(), values.size_bytes(), bytes, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) {
    return absl::ResourceExhaustedError(absl::StrFormat("out of memory for %d bytes", bytes));
  }
  values = std::span(static_cast<double*>(data), length);
  return absl::OkStatus();
}

absl::Status HostEngine::Write(Array& array, int64_t offset, std::span<const double> values) {
  std::ranges::copy(values, DataOf(array) + offset);
  return absl::OkStatus();
}

absl::Status HostEngine::Read(const Array& array, int64_t offset, std::span<double> values) {
  std::copy_n(DataOf(array) + offset, values.size(), values.data());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<absl::Status>> HostEngine::Run(std::span<const Batch> batches,
                                                          Repeats repeats) {
  std::vector<absl::Status> verdicts;
  std::vector<SortedBatch> accepted;
  for (const Batch& batch : batches) {
    const std::vector<Task> copy(batch.tasks.begin(), batch.tasks.end());
    absl::StatusOr<std::vector<Task>> sorted = CheckAndSort(copy, batch.lengths());
    for (int repeat = 1; repeats.regroup && repeat < repeats.count; ++repeat) {
      sorted = CheckAndSort(copy, batch.lengths());
    }
    verdicts.push_back(sorted.status());
    if (!sorted.ok()) continue;
    accepted.push_back(
        {*std::move(sorted), batch.alpha, DataOf(*batch.a), DataOf(*batch.b), DataOf(*batch.c)});
  }
  Multiply(accepted, repeats.count);
  return verdicts;
}

}  // namespace rankmux::multiply
