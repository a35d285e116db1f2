#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/gpu/algorithms.h"
#include "kernels/gpu/cuda_error.h"

namespace rankmux::gpu {
namespace {

// CUB is called twice: without storage, to learn how much it needs, and then with it.
template <class Algorithm>
void RunCub(Stream& stream, Arena& scratch, const char* what, Algorithm algorithm) {
  size_t bytes = 0;
  Check(stream, algorithm(nullptr, bytes), what);
  void* storage = scratch.Allocate<std::byte>(stream, bytes);
  if (stream.ok()) Check(stream, algorithm(storage, bytes), what);
}

}  // namespace

void SortByKey(Stream& stream, Arena& scratch, KeysAndValues from, KeysAndValues to, int count,
               uint32_t key_limit) {
  const int bits = std::max<int>(1, std::bit_width(key_limit - 1));
  RunCub(stream, scratch, "a sort", [&](void* storage, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, from.keys, to.keys, from.values,
                                           to.values, count, 0, bits, Native(stream));
  });
}

void ExclusiveSum(Stream& stream, Arena& scratch, uint64_t* values, int count) {
  RunCub(stream, scratch, "a prefix sum", [&](void* storage, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values, count, Native(stream));
  });
}

}  // namespace rankmux::gpu
