#ifndef RANKMUX_CLIENT_CP2K_DBM_MATRIX_H_
#define RANKMUX_CLIENT_CP2K_DBM_MATRIX_H_

#include <memory>

#include "client/cp2k/sparse/call.h"

namespace rankmux::cp2k::dbm {

class Matrix final : public sparse::Matrix {
 public:
  // Whether this CP2K has all routines that the class calls.
  static bool IsAvailable();

  explicit Matrix(const void* matrix);
  ~Matrix() override;
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;

  void* distribution() const { return distribution_; }

  bool List(sparse::LocalBlocks& blocks) const override;
  void Reserve(std::span<const rankmux_block> places, std::span<int32_t> scratch) override;
  std::unique_ptr<sparse::Matrix> NewEmptyLike() const override;

 private:
  void* distribution_;
  bool is_owned_ = false;
};

}  // namespace rankmux::cp2k::dbm

#endif  // RANKMUX_CLIENT_CP2K_DBM_MATRIX_H_
