// runtime.h and algorithms.h for the emulator. Device memory is host memory, and every operation is
// complete when its call returns.

#include "kernels/gpu/runtime.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/gpu/algorithms.h"

namespace rankmux::gpu {

constexpr uint64_t kDeviceBytes = uint64_t{1} << 30;

absl::StatusOr<std::vector<Device>> ListDevices() {
  return std::vector<Device>{{"emulated", "emulated GPU", kDeviceBytes}};
}

absl::StatusOr<DeviceInfo> OpenDevice(const std::string& /*id*/) {
  return DeviceInfo{"emulated GPU", 1, true};
}

std::shared_ptr<void> PinHostMemory(std::span<std::byte> /*memory*/) { return nullptr; }

uint64_t FreeBytes() { return kDeviceBytes - std::min(kDeviceBytes, AllocatedBytes()); }

Stream::Stream(int /*urgency*/) {}
Stream::~Stream() = default;

void Stream::Transfer(void* to, const void* from, size_t bytes, Route /*route*/) {
  if (ok() && bytes > 0) std::memcpy(to, from, bytes);
}

void Stream::Transfer(const Copies& copies, Route route) { TransferEach(copies, route); }

void Stream::Clear(void* data, size_t bytes) {
  if (ok() && bytes > 0) std::memset(data, 0, bytes);
}

void Stream::Follow(Stream& other) { Fail(other.status_); }

absl::Status Stream::Synchronize() { return std::exchange(status_, absl::OkStatus()); }

TimingEvent::TimingEvent() = default;
TimingEvent::~TimingEvent() { event_ = nullptr; }
void TimingEvent::Set(Stream& /*stream*/) {}
double TimingEvent::SecondsSince(const TimingEvent& /*earlier*/) const { return 0; }

void* Memory::Allocate(Stream& /*stream*/, size_t bytes) {
  void* data = AllocatedBytes() <= kDeviceBytes ? std::malloc(bytes) : nullptr;
  // Bytes of 0xff are NaNs, which expose reads of memory that was never written.
  return data != nullptr ? std::memset(data, 0xff, bytes) : data;
}

void Memory::Free(void* data) { std::free(data); }

template <class Pairs>
static void Sort(Stream& stream, Pairs from, Pairs to, int count) {
  if (!stream.ok()) return;
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return from.keys[i]; });
  for (int i = 0; i < count; ++i) {
    to.keys[i] = from.keys[order[i]];
    to.values[i] = from.values[order[i]];
  }
}

void SortByKey(Stream& stream, Arena& /*scratch*/, KeysAndValues from, KeysAndValues to, int count,
               uint32_t /*key_limit*/) {
  Sort(stream, from, to, count);
}

void SortByKey(Stream& stream, Arena& /*scratch*/, WideKeys from, WideKeys to, int count,
               int key_bits) {
  for (int i = 0; stream.ok() && i < count; ++i) {
    if (from.keys[i] >> (key_bits - 1) > 1) std::abort();
  }
  Sort(stream, from, to, count);
}

void ExclusiveSum(Stream& stream, Arena& /*scratch*/, uint64_t* values, int count) {
  if (stream.ok()) std::exclusive_scan(values, values + count, values, uint64_t{0});
}

}  // namespace rankmux::gpu
