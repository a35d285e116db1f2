#include "client/cp2k/sparse/recorder.h"

#include <array>
#include <numeric>
#include <vector>

#include "client/cp2k/recording.h"

namespace rankmux::cp2k::sparse {
namespace {

constexpr uint64_t kMostValues = uint64_t{1} << 27;  // Of one matrix.

}  // namespace

Recorder::Recorder(const Call& call, const Operands& operands) : call_(call) {
  const rankmux_sparse_desc& options = call.options;
  capture_.AddRequest("sparse_multiply");
  capture::Safetensors& file = capture_.arrays();
  const auto add_axis = [&](const std::string& name, std::span<const int32_t> sizes,
                            const rankmux_sparse_axis& axis) {
    file.Add(name + ".sizes", sizes.data(), {std::ssize(sizes)});
    file.Add(name + ".limits", std::array{axis.begin, axis.end}.data(), {2});
  };
  add_axis("rows", call.c->row_sizes, options.rows);
  add_axis("inner", call.inner_sizes(), options.inner);
  add_axis("columns", call.c->column_sizes, options.columns);
  const auto add_matrix = [&](const std::string& name, const LocalBlocks& blocks,
                              const rankmux_sparse_matrix& form) {
    AddBlocks(name, blocks);
    file.AddScalar(name + ".symmetry", form.symmetry);
    file.AddScalar(name + ".transposed", form.transposed);
  };
  add_matrix("a", operands.a, options.a);
  add_matrix("b", call.BlocksOfB(operands), options.b);
  add_matrix("c", call.keeps_c() ? operands.c : LocalBlocks(), options.c);
  file.Add("alpha", &options.alpha, {1});
  file.Add("beta", &options.beta, {1});
  file.Add("filter_eps", &options.filter_eps, {1});
  file.AddScalar("retain_sparsity", options.retain_sparsity);
  file.AddScalar("rules", options.rules);
}

void Recorder::Finish(const std::string& label) {
  LocalBlocks result;
  if (!ListBlocks(*call_.c, result)) result = {};
  AddBlocks("c_after", result);
  if (!call_.communicator.is_leader()) return;
  if (is_too_large_) {
    return WarnOnce(RunCounters::Warning::kNotRecorded,
                    "a product with a matrix of more than 1 GiB is not recorded", "the run goes on",
                    call_.kind);
  }
  SaveRecording(capture_, label);
}

void Recorder::AddBlocks(const std::string& name, const LocalBlocks& blocks) {
  const std::vector<uint64_t> sizes =
      call_.communicator.AllGather<uint64_t>(blocks.num_values() + blocks.size());
  is_too_large_ |= std::reduce(sizes.begin(), sizes.end()) > kMostValues;
  if (is_too_large_) return;
  std::vector<double> own(blocks.num_values());
  Pack(blocks, own.data());
  const auto places = call_.communicator.Concatenate(std::span(blocks.places));
  const auto values = call_.communicator.Concatenate<double>(own);
  capture_.arrays().Add(name + ".blocks", reinterpret_cast<const int32_t*>(places.data()),
                        {std::ssize(places), 2});
  capture_.arrays().Add(name + ".values", values.data(), {std::ssize(values)});
}

}  // namespace rankmux::cp2k::sparse
