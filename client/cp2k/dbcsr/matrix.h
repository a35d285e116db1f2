#ifndef RANKMUX_CLIENT_CP2K_DBCSR_MATRIX_H_
#define RANKMUX_CLIENT_CP2K_DBCSR_MATRIX_H_

#include <memory>

#include "client/cp2k/dbcsr/abi.h"
#include "client/cp2k/sparse/call.h"

namespace rankmux::cp2k::dbcsr {

class Matrix final : public sparse::Matrix {
 public:
  // Whether this CP2K has all routines that the class calls.
  static bool IsAvailable();

  explicit Matrix(const void* matrix);
  ~Matrix() override;
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;

  // Whether it holds real doubles, with a symmetry that the engine knows.
  bool is_supported() const { return is_supported_; }
  int communicator() const { return communicator_; }

  bool List(sparse::LocalBlocks& blocks) const override;
  void Reserve(std::span<const rankmux_block> places, std::span<int32_t> scratch) override;
  std::unique_ptr<sparse::Matrix> NewEmptyLike() const override;

  // Reads its shape again, which is needed after DBCSR has made it anew.
  void Describe();

 private:
  std::unique_ptr<Opaque> owned_;  // Null for a matrix of CP2K's.
  bool is_supported_ = false;
  int communicator_ = 0;
};

}  // namespace rankmux::cp2k::dbcsr

#endif  // RANKMUX_CLIENT_CP2K_DBCSR_MATRIX_H_
