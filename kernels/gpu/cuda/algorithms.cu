#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/gpu/algorithms.h"
#include "kernels/gpu/vendor.h"

namespace rankmux::gpu {

void SortByKey(Stream& stream, Arena& scratch, KeysAndValues from, KeysAndValues to, int count,
               uint32_t key_limit) {
  RunWithStorage(stream, scratch, "a sort", [&](void* storage, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, from.keys, to.keys, from.values,
                                           to.values, count, 0, KeyBits(key_limit), Native(stream));
  });
}

void SortByKey(Stream& stream, Arena& scratch, WideKeys from, WideKeys to, int count,
               int key_bits) {
  RunWithStorage(stream, scratch, "a sort", [&](void* storage, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, from.keys, to.keys, from.values,
                                           to.values, count, 0, key_bits, Native(stream));
  });
}

void ExclusiveSum(Stream& stream, Arena& scratch, uint64_t* values, int count) {
  RunWithStorage(stream, scratch, "a prefix sum", [&](void* storage, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values, count, Native(stream));
  });
}

}  // namespace rankmux::gpu
