// Brings A and B into the one form that the engines compute with; see OperandRules.

#ifndef RANKMUX_KERNELS_SPARSE_HOST_OPERAND_H_
#define RANKMUX_KERNELS_SPARSE_HOST_OPERAND_H_

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/sparse/rules.h"
#include "kernels/sparse/validation.h"

namespace rankmux::sparse {

// A block of op(A), or of the transpose of op(B).
struct OperandBlock {
  int32_t line_size() const { return at.transposes ? stored->columns : stored->rows; }
  int32_t inner_size() const { return at.transposes ? stored->rows : stored->columns; }

  Placement at;
  const HostBlock* stored;
};

// The blocks of an operand that reach within the limits, sorted by line and then by inner index.
std::vector<OperandBlock> Expand(std::span<const HostBlock> stored, const OperandRules& operand,
                                 const Window& inner);

// Writes the block's values as the product takes them: with the line's index fastest, with their
// sign, and with zeros outside the limits.
void Arrange(const OperandBlock& block, const OperandRules& operand, const Window& inner,
             double* values);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_HOST_OPERAND_H_
