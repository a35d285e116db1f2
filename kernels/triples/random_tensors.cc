#include "kernels/triples/random_tensors.h"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace rankmux::triples {
namespace {

using Values = std::vector<double>;

constexpr const char* kIndices[kNumTensors] = {"h",    "p",    "ph",   "pphh", "pphh",
                                               "hhhp", "ppph", "hhhp", "ppph"};

// Each element is a hash of its indices, so that both storage orders give the same tensor, and T2
// is easily made symmetric.
Values RandomTensor(const Problem& problem, int tensor) {
  const std::string indices = kIndices[tensor];
  const int rank = static_cast<int>(indices.size()), width = problem.is_complex && rank > 1 ? 2 : 1;
  const auto length = [&](int axis) { return indices[axis] == 'p' ? problem.nv : problem.no; };
  int64_t size = width;
  for (int axis = 0; axis < rank; ++axis) size *= length(axis);
  Values values(size);
  for (int64_t i = 0; i < size; ++i) {
    std::array<int64_t, 4> at = {};
    for (int64_t n = 0, rest = i / width; n < rank; ++n) {
      const int axis = static_cast<int>(problem.row_major[tensor] ? rank - 1 - n : n);
      at[axis] = rest % length(axis);
      rest /= length(axis);
    }
    if (indices == "pphh") at = std::min(at, {at[1], at[0], at[3], at[2]});
    auto hash = static_cast<uint64_t>(2L * tensor + i % width);
    for (const int64_t index : at)
      hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + (index + 1) * 0xbf58476d1ce4e5b9;
    values[i] = static_cast<double>(hash >> 11) * 0x1p-53 - 0.5 +
                (indices == "h"   ? -1
                 : indices == "p" ? 1
                                  : 0);
  }
  return values;
}

void Expect(const absl::Status& status) {
  if (!status.ok()) throw std::logic_error(status.ToString());
}

}  // namespace

std::shared_ptr<const HostTensors> RandomTensors(const Problem& problem, size_t most) {
  std::shared_ptr<HostTensors> host_tensors = HostTensors::Create(problem).value();
  std::mt19937 random(1);
  for (int tensor = 0; tensor < kNumTensors - (problem.with_ct ? 0 : 2); ++tensor) {
    const Values values = RandomTensor(problem, tensor);
    for (std::span<const double> rest = values; !rest.empty();) {
      const size_t count = std::min(rest.size(), random() % (most + 1));
      Expect(host_tensors->Write(static_cast<Tensor>(tensor), values.size() - rest.size(),
                                 rest.first(count)));
      rest = rest.subspan(count);
    }
  }
  Expect(host_tensors->CheckComplete());
  return host_tensors;
}

}  // namespace rankmux::triples
