// linear_algebra.h with cuSOLVER. Its functions whose names have an X count in 64 bits.

#include <library_types.h>

#include <cstdint>
#include <vector>

#include "base/status.h"
#include "kernels/gpu/linear_algebra.h"
#include "kernels/gpu/vendor.h"
#include "kernels/gpu/vendor_blas.h"
#include "kernels/gpu/vendor_libraries.h"

namespace rankmux::gpu {
namespace {

constexpr int kWithVectors = 1, kDeterministic = 1;

cudaDataType TypeOf(const MatrixView& matrix) {
  return matrix.is_complex ? CUDA_C_64F : CUDA_R_64F;
}

// A solver takes its workspaces after the arguments of the query that tells their sizes.
template <class... Arguments>
struct Solver {
  int (*measure)(void* handle, void* options, Arguments..., size_t* on_device, size_t* on_host);
  int (*run)(void* handle, void* options, Arguments..., void* on_device, size_t, void* on_host,
             size_t, int* info);
};

struct Functions {
  static const auto& Get() { return FunctionsOf<Functions>(Library::kSolver); }

  void FindIn(auto find) {
    find("cusolverDnCreate", create);
    find("cusolverDnDestroy", destroy);
    find("cusolverDnSetStream", set_stream);
    find("cusolverDnSetDeterministicMode", set_mode);
    find("cusolverDnXpotrf_bufferSize", potrf.measure);
    find("cusolverDnXpotrf", potrf.run);
    find("cusolverDnXsyevd_bufferSize", syevd.measure);
    find("cusolverDnXsyevd", syevd.run);
  }

  int (*create)(void** handle);
  int (*destroy)(void* handle);
  int (*set_stream)(void* handle, RANKMUX_API(Stream_t));
  int (*set_mode)(void* handle, int mode);
  Solver<int, int64_t, cudaDataType, void*, int64_t, cudaDataType> potrf;
  Solver<int, int, int64_t, cudaDataType, void*, int64_t, cudaDataType, void*, cudaDataType> syevd;
};

class CudaLinearAlgebra final : public VendorBlas {
 public:
  using VendorBlas::VendorBlas;
  ~CudaLinearAlgebra() override {
    if (solver_ != nullptr) Functions::Get()->destroy(solver_);
  }

  absl::Status Factorise(const Problem& problem) override {
    RETURN_IF_ERROR(OpenSolver());
    const MatrixView& a = problem.matrix;
    return Run("Cholesky's factorisation", Functions::Get()->potrf, problem,
               FillOf(/*is_lower=*/true), a.rows, TypeOf(a), a.data, a.pitch, TypeOf(a));
  }

  absl::Status Diagonalise(const Problem& problem, double* eigenvalues) override {
    RETURN_IF_ERROR(OpenSolver());
    const MatrixView& a = problem.matrix;
    return Run("an eigenproblem", Functions::Get()->syevd, problem, kWithVectors,
               FillOf(/*is_lower=*/true), a.rows, TypeOf(a), a.data, a.pitch, CUDA_R_64F,
               eigenvalues, TypeOf(a));
  }

 private:
  absl::Status OpenSolver() {
    if (solver_ != nullptr) return absl::OkStatus();
    const auto& library = Functions::Get();
    RETURN_IF_ERROR(library.status());
    void* handle = nullptr;
    RETURN_IF_ERROR(StatusOf(Library::kSolver, library->create(&handle), "making a handle"));
    int result = library->set_stream(handle, Native(stream_));
    if (result == 0) result = library->set_mode(handle, kDeterministic);
    if (result != 0) library->destroy(std::exchange(handle, nullptr));
    solver_ = handle;
    return StatusOf(Library::kSolver, result, "making a handle");
  }

  // Null stands for the default options.
  absl::Status Run(const char* what, const auto& solver, const Problem& problem,
                   auto... arguments) {
    size_t device_bytes = 0, host_bytes = 0;
    RETURN_IF_ERROR(
        StatusOf(Library::kSolver,
                 solver.measure(solver_, nullptr, arguments..., &device_bytes, &host_bytes), what));
    void* on_device = problem.allocate(device_bytes + 1);
    if (on_device == nullptr) return absl::OkStatus();
    on_host_.resize(host_bytes);
    return StatusOf(Library::kSolver,
                    solver.run(solver_, nullptr, arguments..., on_device, device_bytes,
                               on_host_.data(), host_bytes, problem.info),
                    what);
  }

  void* solver_ = nullptr;
  std::vector<std::byte> on_host_;  // The workspace of the last call.
};

}  // namespace

std::unique_ptr<LinearAlgebra> NewLinearAlgebra(Stream& stream) {
  return std::make_unique<CudaLinearAlgebra>(stream);
}

}  // namespace rankmux::gpu
