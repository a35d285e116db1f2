#ifndef RANKMUX_KERNELS_DENSE_RANDOM_CALL_H_
#define RANKMUX_KERNELS_DENSE_RANDOM_CALL_H_

#include <cstdint>
#include <deque>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/dense/engine.h"

namespace rankmux::dense {

// A well-conditioned call with random distributions and options, which owns its values. The same
// arguments give the same call. Whatever must not be read is NaN.
class RandomCall {
 public:
  // No side is longer than `size`.
  RandomCall(Routine routine, bool is_complex, int size, uint32_t seed);
  RandomCall(const RandomCall&) = delete;
  RandomCall& operator=(const RandomCall&) = delete;

  // Runs it, and returns the results that are defined: the triangle of c, if it has one, and the
  // eigenvalues. The phases of eigenvectors are free, so their elements are returned as squared
  // magnitudes.
  absl::StatusOr<std::vector<std::vector<double>>> Run(Engine& engine) const;

  Call call;

 private:
  int Draw(int count) { return static_cast<int>(random_() % count); }
  Form DrawTriangular() { return Draw(3) == 0 ? Form::kUnitTriangular : Form::kTriangular; }
  MatrixOp DrawOp() { return static_cast<MatrixOp>(Draw(3)); }
  std::complex<double> DrawValue();
  CyclicAxis DrawAxis(int size);

  void MakeProduct(int size);

  // The sides are those after `op`.
  Matrix Make(int rows, int columns, Form form, MatrixOp op = MatrixOp::kNone, bool is_read = true);

  std::mt19937 random_;
  std::deque<std::vector<double>> values_;
};

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_RANDOM_CALL_H_
