#include "tools/workloads/sparse.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "capture/safetensors.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

using capture::kAny;
using capture::Safetensors;

std::vector<rankmux_block> ReadBlocks(const Safetensors& file, const std::string& name) {
  const std::vector<int32_t> indices = file.Read<int32_t>(name + ".blocks", {kAny, 2});
  std::vector<rankmux_block> blocks(indices.size() / 2);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = {indices[2 * i], indices[2 * i + 1]};
  return blocks;
}

SparseMatrix ReadMatrix(const Safetensors& file, const std::string& name,
                        rankmux_sparse_matrix& form) {
  form.symmetry = file.Read<int32_t>(name + ".symmetry", {1})[0];
  form.transposed = file.Read<int32_t>(name + ".transposed", {1})[0];
  return {ReadBlocks(file, name), file.Read<double>(name + ".values", {kAny})};
}

std::vector<int32_t> ReadAxis(const Safetensors& file, const std::string& name,
                              rankmux_sparse_axis& axis) {
  const std::vector<int64_t> limits = file.Read<int64_t>(name + ".limits", {2});
  axis.begin = limits[0];
  axis.end = limits[1];
  return file.Read<int32_t>(name + ".sizes", {kAny});
}

// The daemon checks the inputs. The recorded result is only read here.
void CheckResult(const SparseCapture& capture) {
  const SparseProduct& product = capture.product;
  double needed = 0;
  for (const auto [row, column] : capture.result_blocks) {
    if (row < 0 || row >= std::ssize(product.row_sizes) || column < 0 ||
        column >= std::ssize(product.column_sizes))
      throw BadInput("c_after.blocks has (" + std::to_string(row) + ", " + std::to_string(column) +
                     "), outside the matrix");
    needed += std::abs(static_cast<double>(product.row_sizes[row]) * product.column_sizes[column]);
  }
  if (needed != static_cast<double>(capture.arrays.at(SparseCapture::kResult).size()))
    throw BadInput("c_after.values does not have the values of c_after.blocks");
}

}  // namespace

SparseCapture AsSparseCapture(const CaptureFile& source) {
  source.Expect("sparse", "sparse_multiply");
  if (source.capture->requests().size() > 1) throw BadInput("it has more than one product");
  const Safetensors& file = source.capture->arrays();
  SparseCapture capture;
  capture.encode = EncoderOf(source.capture);
  SparseProduct& product = capture.product;
  rankmux_sparse_desc& options = product.options;
  product.row_sizes = ReadAxis(file, "rows", options.rows);
  product.inner_sizes = ReadAxis(file, "inner", options.inner);
  product.column_sizes = ReadAxis(file, "columns", options.columns);
  product.a = ReadMatrix(file, "a", options.a);
  product.b = ReadMatrix(file, "b", options.b);
  product.c = ReadMatrix(file, "c", options.c);
  options.alpha = file.Read<double>("alpha", {1})[0];
  options.beta = file.Read<double>("beta", {1})[0];
  options.filter_eps = file.Read<double>("filter_eps", {1})[0];
  options.retain_sparsity = file.Read<int32_t>("retain_sparsity", {1})[0];
  options.rules = file.Read<int32_t>("rules", {1})[0];
  capture.result_blocks = ReadBlocks(file, "c_after");
  capture.arrays[SparseCapture::kResult] = file.Read<double>(SparseCapture::kResult, {kAny});
  CheckResult(capture);
  return capture;
}

template <class T>
const T* StagedProduct::Stage(const Client& client, const std::vector<T>& list, size_t& count) {
  count = list.size();
  bytes_ += count * sizeof(T);
  auto* data = reinterpret_cast<T*>(
      buffers_.emplace_back(client.Allocate<std::byte>(count * sizeof(T))).data());
  std::ranges::copy(list, data);
  return data;
}

StagedProduct::StagedProduct(const Client& client, const SparseProduct& product)
    : desc_(product.options) {
  desc_.rows.sizes = Stage(client, product.row_sizes, desc_.rows.nblocks);
  desc_.inner.sizes = Stage(client, product.inner_sizes, desc_.inner.nblocks);
  desc_.columns.sizes = Stage(client, product.column_sizes, desc_.columns.nblocks);
  for (const auto& [from, to] :
       {std::pair{&product.a, &desc_.a}, {&product.b, &desc_.b}, {&product.c, &desc_.c}}) {
    to->blocks = Stage(client, from->blocks, to->nblocks);
    to->values = Stage(client, from->values, to->nvalues);
  }
}

}  // namespace rankmux::tools
