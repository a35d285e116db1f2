// The host side of a GPU, as far as the engines need it. Each runtime implements this file: CUDA,
// HIP, OpenCL, and for tests an emulator. A process opens one device.

#ifndef RANKMUX_KERNELS_GPU_RUNTIME_H_
#define RANKMUX_KERNELS_GPU_RUNTIME_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/backend/device.h"

namespace rankmux::gpu {

struct DeviceInfo {
  std::string name;
  int multiprocessors = 0;

  // As in Backend.
  bool tested = false;
  int fp32_per_fp64 = 0;
  std::string cpus;
};

absl::StatusOr<std::vector<Device>> ListDevices();

// Creates the context, and must succeed before anything below is used. A process that has called
// ListDevices cannot open a device that is marked needs_new_process.
absl::StatusOr<DeviceInfo> OpenDevice(const std::string& id);

// Page-locks memory while the result lives. Null if that fails.
std::shared_ptr<void> PinHostMemory(std::span<std::byte> memory);

// The bytes that the device could still allocate, ignoring LimitAllocatedBytes.
uint64_t FreeBytes();

// The thread blocks of a launch.
struct Blocks {
  int x = 1;
  int y = 1;
};

// A list of copies in one direction, which may be done in any order. On CUDA, many small copies
// take far less time as a list than one by one.
struct Copies {
  template <class T>
  void Add(T* target, const T* source, size_t count) {
    if (count == 0) return;
    targets.push_back(target);
    sources.push_back(source);
    bytes.push_back(count * sizeof(T));
  }

  std::vector<void*> targets;
  std::vector<const void*> sources;
  std::vector<size_t> bytes;
};

// A queue of device work, for one thread. The first error sticks: later work is skipped, and
// Synchronize reports it. So a sequence of steps needs one check, at its end.
class Stream {
 public:
  static constexpr int kBackground = -1;

  // The thread blocks of more urgent streams are started first.
  explicit Stream(int urgency = 0);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  // Host memory must stay as it is until the next Synchronize.
  template <class T>
  void Upload(T* to, const T* from, size_t count) {
    Transfer(to, from, count * sizeof(T), Route::kToDevice);
  }
  template <class T>
  void Download(T* to, const T* from, size_t count) {
    Transfer(to, from, count * sizeof(T), Route::kToHost);
  }
  void Upload(const Copies& copies) { Transfer(copies, Route::kToDevice); }
  void Download(const Copies& copies) { Transfer(copies, Route::kToHost); }
  template <class T>
  void Copy(T* to, const T* from, size_t count) {
    Transfer(to, from, count * sizeof(T), Route::kOnDevice);
  }
  template <class T>
  void Zero(T* data, size_t count) {
    Clear(data, count * sizeof(T));
  }

  // Makes later work on this stream wait for the work now queued on `other`. An error of `other`
  // moves to this stream.
  void Join(Stream& other);

  // As Join, but `other` keeps its error too.
  void Follow(Stream& other);

  // Waits for all work, then returns and forgets the error. kResourceExhausted means that memory
  // ran out, and kInternal that the device or its driver has reported an error.
  absl::Status Synchronize();

  bool ok() const { return status_.ok(); }
  void Fail(const absl::Status& status) { status_.Update(status); }
  void* native() const { return stream_; }

 private:
  enum class Route : uint8_t { kToDevice, kToHost, kOnDevice };

  void Transfer(void* to, const void* from, size_t bytes, Route route);
  void Transfer(const Copies& copies, Route route);
  void TransferEach(const Copies& copies, Route route) {
    for (size_t i = 0; i < copies.bytes.size(); ++i)
      Transfer(copies.targets[i], copies.sources[i], copies.bytes[i], route);
  }
  void Clear(void* data, size_t bytes);

  void* stream_ = nullptr;
  void* event_ = nullptr;
  absl::Status status_;
};

inline void Stream::Join(Stream& other) {
  Follow(other);
  other.status_ = absl::OkStatus();
}

// A moment on the device's clock.
class TimingEvent {
 public:
  TimingEvent();
  ~TimingEvent();
  TimingEvent(const TimingEvent&) = delete;
  TimingEvent& operator=(const TimingEvent&) = delete;

  // Records the moment at which the work now queued on `stream` ends.
  void Set(Stream& stream);

  // Both moments must have passed. Returns zero if the device cannot measure the time.
  double SecondsSince(const TimingEvent& earlier) const;

 private:
  void* event_ = nullptr;
};

// The bytes in all live Memory objects, and the limit on them.
uint64_t AllocatedBytes();
void LimitAllocatedBytes(uint64_t bytes);

// The bytes that can still be allocated, within both the device's memory and the limit.
uint64_t AvailableBytes();

// The error of an allocation that does not fit.
absl::Status NoRoomFor(uint64_t bytes);

// Returns AvailableBytes, for a call that must be cut into pieces. Small pieces are slow, so it
// fails with a Shortage if less than half of the usable memory is free, which makes the daemon
// evict.
absl::StatusOr<uint64_t> RoomForPieces();

// Uninitialised device memory from a pool, usable by work that follows on `stream`. It may be
// destroyed once that work is known to have ended.
class Memory {
 public:
  Memory(Stream& stream, size_t bytes);
  ~Memory();
  Memory(Memory&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
  Memory& operator=(Memory&&) = delete;

  void* data() const { return data_; }
  size_t bytes() const { return data_ != nullptr ? bytes_ : 0; }

 private:
  // Each runtime defines these two. If memory is short, Allocate returns null and leaves the stream
  // as it is.
  static void* Allocate(Stream& stream, size_t bytes);
  static void Free(void* data);

  void* data_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_RUNTIME_H_
