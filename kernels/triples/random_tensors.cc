#include "kernels/triples/random_tensors.h"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>
#include <vector>

namespace rankmux::triples {
namespace {

using Values = std::vector<double>;
using Indices = std::array<int64_t, 4>;

// In -0.5..0.5. Each element is a hash of its indices, so that both storage orders give the same
// tensor, and symmetries are easily had.
double Noise(uint64_t hash, const Indices& at) {
  for (const int64_t index : at)
    hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + (index + 1) * 0xbf58476d1ce4e5b9;
  return static_cast<double>(hash >> 11) * 0x1p-53 - 0.5;
}

double Element(const Problem& problem, Block block, const Indices& at, int part) {
  const uint64_t seed = ((2 * static_cast<int>(block.tensor) + part) * 2 + block.s) * 2 + block.t;
  if (block.indices() != "pphh" || block.s != block.t)
    return Noise(seed, at) + (block.tensor == Tensor::kEi   ? -1
                              : block.tensor == Tensor::kEa ? 1
                                                            : 0);
  const auto symmetric = [&](int64_t a, int64_t b) {
    return Noise(seed, std::min<Indices>({a, b, at[2], at[3]}, {b, a, at[3], at[2]}));
  };
  const bool is_antisymmetric = problem.beta && block.tensor == Tensor::kTpphh;
  return symmetric(at[0], at[1]) - (is_antisymmetric ? symmetric(at[1], at[0]) : 0);
}

Values RandomBlock(const Problem& problem, Block block) {
  const std::vector<int64_t> shape = problem.ShapeOf(block);
  const int width = problem.WidthOf(block);
  Values values(problem.DoublesOf(block));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    Indices at = {};
    int64_t rest = i / width;
    for (size_t n = 0; n < shape.size(); ++n) {
      const size_t axis =
          problem.row_major[static_cast<size_t>(block.tensor)] ? shape.size() - 1 - n : n;
      at[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    values[i] = Element(problem, block, at, static_cast<int>(i % width));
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
  for (const Block block : problem.blocks()) {
    if (block.tensor == Tensor::kFph && problem.nv % 3 == 0) continue;
    const Values values = RandomBlock(problem, block);
    for (std::span<const double> rest = values; !rest.empty();) {
      const size_t count = std::min(rest.size(), random() % (most + 1));
      Expect(host_tensors->Write(block, values.size() - rest.size(), rest.first(count)));
      rest = rest.subspan(count);
    }
  }
  Expect(host_tensors->Seal());
  return host_tensors;
}

}  // namespace rankmux::triples
