// A batch in the hands of cuBLAS and of CP2K's CUDA kernel, with all data resident.

#ifndef RANKMUX_TOOLS_BENCH_MULTIPLY_PEERS_H_
#define RANKMUX_TOOLS_BENCH_MULTIPLY_PEERS_H_

#include <span>

#include "tools/bench/cuda_peer.h"
#include "tools/workloads/multiply.h"

namespace rankmux::tools {

class MultiplyPeers {
 public:
  // `cuda` and `batch` must outlive this.
  MultiplyPeers(const CudaPeer& cuda, const MultiplyBatch& batch, std::span<const double> a,
                std::span<const double> b)
      : cuda_(cuda), batch_(batch), a_(cuda.Upload(a)), b_(cuda.Upload(b)) {}

  // One cublasDgemmBatched for each shape. It cannot add up, so each task gets a C block of its
  // own.
  double CublasSeconds() const;

  // `library` exports dbm_multiply_gpu_launch_kernel as CP2K 2026.2 has it. `c` gets the start of
  // the result of one call.
  double Cp2kSeconds(const Library& library, std::span<double> c) const;

 private:
  const CudaPeer& cuda_;
  const MultiplyBatch& batch_;
  const CudaPeer::DeviceArray<double> a_, b_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_MULTIPLY_PEERS_H_
