// runtime.h for OpenCL. Device memory is coarse-grained shared virtual memory, so it has plain
// pointers and the engines' host code is the same as for CUDA. The host accesses it only by copies.

#include "kernels/gpu/runtime.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "kernels/gpu/opencl/context.h"
#include "kernels/gpu/pool.h"

namespace rankmux::gpu {
namespace {

Context& opened = Context::Get();

void* AcquireSlab(size_t bytes) {
  void* slab = clSVMAlloc(opened.context, CL_MEM_READ_WRITE, bytes, 0);
  const MutexLock lock(opened.mutex);
  if (slab != nullptr) opened.slabs.push_back(slab);
  return slab;
}

// Waits for all queues first: every launch under way was told of the slab, though none uses it.
void ReleaseSlab(void* slab) {
  const MutexLock lock(opened.mutex);
  for (cl_command_queue queue : opened.queues) clFinish(queue);
  std::erase(opened.slabs, slab);
  clSVMFree(opened.context, slab);
}

Pool& pool = *new Pool(AcquireSlab, ReleaseSlab);

// Replaces `event` by one that completes when the work now queued on `stream` has ended.
void Record(Stream& stream, void*& event) {
  if (event != nullptr) clReleaseEvent(static_cast<cl_event>(std::exchange(event, nullptr)));
  Check(
      stream,
      clEnqueueMarkerWithWaitList(Native(stream), 0, nullptr, reinterpret_cast<cl_event*>(&event)),
      "recording an event");
  clFlush(Native(stream));
}

cl_ulong NanosecondsAt(void* event) {
  cl_ulong time = 0;
  clGetEventProfilingInfo(static_cast<cl_event>(event), CL_PROFILING_COMMAND_END, sizeof time,
                          &time, nullptr);
  return time;
}

}  // namespace

void Check(Stream& stream, cl_int error, const char* what) {
  if (error == CL_SUCCESS) return;
  const bool is_full = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
  stream.Fail({is_full ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInternal,
               absl::StrFormat("%s failed on the OpenCL device with error %d", what, error)});
}

// Wraps the memory in a buffer that no command ever uses. That is enough for NVIDIA's driver to
// lock the pages, and to copy from and to them five to ten times as fast.
std::shared_ptr<void> PinHostMemory(std::span<std::byte> memory) {
  cl_mem buffer =
      clCreateBuffer(opened.context, CL_MEM_USE_HOST_PTR, memory.size(), memory.data(), nullptr);
  if (buffer == nullptr) return nullptr;
  return std::shared_ptr<std::remove_pointer_t<cl_mem>>(buffer, clReleaseMemObject);
}

// An estimate, since OpenCL does not report what other processes have allocated.
uint64_t FreeBytes() {
  const uint64_t usable = InfoOf<cl_ulong>(opened.device, CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * 9;
  return usable - std::min(usable, AllocatedBytes());
}

Stream::Stream(int /*urgency*/) {
  const cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
  cl_int error = CL_SUCCESS;
  stream_ = clCreateCommandQueueWithProperties(opened.context, opened.device, timed, &error);
  Check(*this, error, "creating a queue");
  const MutexLock lock(opened.mutex);
  opened.queues.insert(Native(*this));
}

Stream::~Stream() {
  if (event_ != nullptr) clReleaseEvent(static_cast<cl_event>(event_));
  const MutexLock lock(opened.mutex);
  opened.queues.erase(Native(*this));
  clReleaseCommandQueue(Native(*this));
}

void Stream::Transfer(void* to, const void* from, size_t bytes, Route /*route*/) {
  if (!ok() || bytes == 0) return;
  Check(*this, clEnqueueSVMMemcpy(Native(*this), CL_FALSE, to, from, bytes, 0, nullptr, nullptr),
        "a copy");
}

void Stream::Transfer(const Copies& copies, Route route) { TransferEach(copies, route); }

// NVIDIA's driver hangs on a fill of 2 GiB or more.
void Stream::Clear(void* data, size_t bytes) {
  static constexpr char kZero = 0;
  constexpr size_t kMost = size_t{1} << 30;
  for (size_t done = 0; ok() && done < bytes; done += kMost) {
    Check(*this,
          clEnqueueSVMMemFill(Native(*this), static_cast<char*>(data) + done, &kZero, 1,
                              std::min(kMost, bytes - done), 0, nullptr, nullptr),
          "zeroing");
  }
}

void Stream::Follow(Stream& other) {
  Record(other, other.event_);
  Fail(other.status_);
  auto* event = static_cast<cl_event>(other.event_);
  Check(*this, clEnqueueBarrierWithWaitList(Native(*this), 1, &event, nullptr),
        "waiting for an event");
}

absl::Status Stream::Synchronize() {
  Check(*this, clFinish(Native(*this)), "a kernel or a copy");
  return std::exchange(status_, absl::OkStatus());
}

TimingEvent::TimingEvent() = default;

TimingEvent::~TimingEvent() {
  if (event_ != nullptr) clReleaseEvent(static_cast<cl_event>(event_));
}

void TimingEvent::Set(Stream& stream) { Record(stream, event_); }

double TimingEvent::SecondsSince(const TimingEvent& earlier) const {
  const cl_ulong begin = NanosecondsAt(earlier.event_), end = NanosecondsAt(event_);
  return begin > 0 && end > begin ? 1e-9 * static_cast<double>(end - begin) : 0;
}

// Checks FreeBytes itself, because a driver may grant more memory than the device has.
void* Memory::Allocate(Stream& /*stream*/, size_t bytes) {
  return FreeBytes() > 0 ? pool.Allocate(bytes) : nullptr;
}

void Memory::Free(void* data) { pool.Free(data); }

}  // namespace rankmux::gpu
