// Whole sparse products, for replay and the benchmarks.

#ifndef RANKMUX_TOOLS_WORKLOADS_SPARSE_H_
#define RANKMUX_TOOLS_WORKLOADS_SPARSE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "rankmux/client.h"
#include "tools/workloads/capture_files.h"
#include "tools/workloads/recording.h"

namespace rankmux::tools {

struct SparseMatrix {
  std::vector<rankmux_block> blocks;
  Doubles values;
};

struct SparseProduct {
  std::vector<int32_t> row_sizes, inner_sizes, column_sizes;
  SparseMatrix a, b, c;
  rankmux_sparse_desc options = {};  // Without arrays.
};

// Its one named array is kResult, whose blocks are `result_blocks`.
struct SparseCapture : Recording {
  static constexpr char kResult[] = "c_after.values";

  SparseProduct product;
  std::vector<rankmux_block> result_blocks;
};

// Throws BadInput or capture::FormatError, also for a file of another kind.
SparseCapture AsSparseCapture(const CaptureFile& file);

// A product whose arrays have been copied to shared memory.
class StagedProduct {
 public:
  StagedProduct(const Client& client, const SparseProduct& product);

  const rankmux_sparse_desc& desc() const { return desc_; }
  size_t bytes() const { return bytes_; }

 private:
  template <class T>
  const T* Stage(const Client& client, const std::vector<T>& list, size_t& count);

  std::vector<BufferOf<std::byte>> buffers_;
  size_t bytes_ = 0;
  rankmux_sparse_desc desc_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_SPARSE_H_
