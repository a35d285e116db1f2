#include "tools/bench/multiply/peers.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "tools/common/bad_input.h"

namespace rankmux::tools {

double MultiplyPeers::CublasSeconds() const {
  size_t c_length = 0;
  for (const auto& task : batch_.tasks) c_length += int64_t{task.m} * task.n;
  const auto c = cuda_.Allocate<double>(c_length);

  struct Group {
    std::array<std::vector<double*>, 3> blocks;
    std::array<CudaPeer::DeviceArray<double*>, 3> on_device;
  };
  std::map<std::array<int, 3>, Group> groups;
  double* next_c = c.get();
  for (const auto& task : batch_.tasks) {
    if (task.m == 0 || task.n == 0) continue;
    auto& blocks = groups[{task.m, task.n, task.k}].blocks;
    blocks[0].push_back(a_.get() + task.offset_a);
    blocks[1].push_back(b_.get() + task.offset_b);
    blocks[2].push_back(next_c);
    next_c += int64_t{task.m} * task.n;
  }
  for (auto& [shape, group] : groups) {
    for (int i = 0; i < 3; ++i) group.on_device[i] = cuda_.Upload(group.blocks[i]);
  }

  return cuda_.Seconds([&] {
    constexpr int kPlain = 0, kTransposed = 1;
    const double beta = 1;
    for (const auto& [shape, group] : groups) {
      const auto& [m, n, k] = shape;
      const auto& [a, b, c] = group.on_device;
      cuda_.Cublas("cublasDgemmBatched", kPlain, kTransposed, m, n, k, &batch_.alpha, a.get(), m,
                   b.get(), n, &beta, c.get(), m, static_cast<int>(group.blocks[0].size()));
    }
  });
}

double MultiplyPeers::Cp2kSeconds(const Library& library, std::span<double> c) const {
  if (std::max({batch_.a_length, batch_.b_length, batch_.c_length}) > INT32_MAX) {
    throw BadInput("--peer: the batch is too large for CP2K's 32-bit offsets");
  }
  std::vector<int32_t> tasks;
  for (const auto& [m, n, k, unused, offset_a, offset_b, offset_c] : batch_.tasks) {
    tasks.insert(tasks.end(), {m, n, k, static_cast<int32_t>(offset_a),
                               static_cast<int32_t>(offset_b), static_cast<int32_t>(offset_c)});
  }
  const auto tasks_on_device = cuda_.Upload(tasks);
  const auto c_on_device = cuda_.Allocate<double>(batch_.c_length);
  const auto launch = [&] {
    library.Call("dbm_multiply_gpu_launch_kernel", nullptr, batch_.alpha,
                 static_cast<int>(batch_.tasks.size()), tasks.data(), tasks_on_device.get(),
                 a_.get(), b_.get(), c_on_device.get());
  };
  launch();
  cuda_.Download(c, c_on_device.get());
  return cuda_.Seconds(launch);
}

}  // namespace rankmux::tools
