#include "kernels/sparse/host_operand.h"

#include <algorithm>
#include <utility>

namespace rankmux::sparse {

std::vector<OperandBlock> Expand(std::span<const HostBlock> stored, const OperandRules& operand,
                                 const Window& inner) {
  std::vector<OperandBlock> blocks;
  const auto add = [&](const HostBlock& block, bool mirrored) {
    const Placement at(operand, block.place, mirrored);
    if (operand.lines.Reaches(at.line) && inner.Reaches(at.inner)) blocks.push_back({at, &block});
  };
  for (const HostBlock& block : stored) {
    add(block, false);
    if (operand.symmetry != Symmetry::kNone && block.place.row != block.place.column)
      add(block, true);
  }
  std::ranges::sort(blocks, {}, [](const OperandBlock& block) {
    return std::pair(block.at.line, block.at.inner);
  });
  return blocks;
}

void Arrange(const OperandBlock& block, const OperandRules& operand, const Window& inner,
             double* values) {
  const int64_t m = block.line_size(), k = block.inner_size();
  const int64_t x_stride = block.at.transposes ? k : 1, l_stride = block.at.transposes ? 1 : m;
  for (int l = 0; l < k; ++l) {
    const bool is_inside = inner.Contains(block.at.inner, l);
    for (int x = 0; x < m; ++x) {
      *values++ = is_inside && operand.lines.Contains(block.at.line, x)
                      ? block.at.sign * block.stored->values[x * x_stride + l * l_stride]
                      : 0;
    }
  }
}

}  // namespace rankmux::sparse
