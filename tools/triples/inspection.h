#ifndef RANKMUX_TOOLS_TRIPLES_INSPECTION_H_
#define RANKMUX_TOOLS_TRIPLES_INSPECTION_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "tools/triples/tensor_file.h"

namespace rankmux::tools {

// Looks at the tensors as they are read, for mistakes that would give a senseless energy. What is
// only unlikely gets a warning.
class Inspection {
 public:
  explicit Inspection(const TriplesSize& job) : job_(job) {}

  // Takes the pieces of each file in order. Throws BadInput at the end of one that lacks its
  // symmetry.
  void Look(const TensorFile& file, uint64_t offset, std::span<const double> piece);

  void WarnOfSwappedFiles() const;

 private:
  void AddToSymmetry(uint64_t offset, std::span<const double> piece, const TensorFile& file);
  void KeepSample(uint64_t offset, std::span<const double> piece, const TensorFile& file);

  const TriplesSize job_;

  // Of the file that is being read: the sum of its squares, and a random projection of its
  // asymmetric part.
  double squares_ = 0, asymmetry_ = 0;

  // By tensor: all of ei and ea, and Tpphh and Vpphh at the last i and j.
  std::array<std::vector<double>, RANKMUX_VPPHH + 1> samples_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_INSPECTION_H_
