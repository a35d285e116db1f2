// The part of runtime.h that is the same for CUDA and HIP.

#include "kernels/gpu/runtime.h"
#include "kernels/gpu/vendor.h"

namespace rankmux::gpu {

std::shared_ptr<void> PinHostMemory(std::span<std::byte> memory) {
  UseDevice();
  if (RANKMUX_API(HostRegister)(memory.data(), memory.size(), RANKMUX_API(HostRegisterDefault)) !=
      RANKMUX_API(Success)) {
    (void)RANKMUX_API(GetLastError)();
    return nullptr;
  }
  return {memory.data(), RANKMUX_API(HostUnregister)};
}

Stream::Stream(int urgency) {
  UseDevice();
  RANKMUX_API(Stream_t) stream = nullptr;
  RANKMUX_API(Event_t) event = nullptr;
  // Lower numbers go first, and are clamped to the device's range.
  Check(*this,
        RANKMUX_API(StreamCreateWithPriority)(&stream, RANKMUX_API(StreamNonBlocking),
                                              kBackground - urgency),
        "creating a stream");
  Check(*this, RANKMUX_API(EventCreateWithFlags)(&event, RANKMUX_API(EventDisableTiming)),
        "creating an event");
  stream_ = stream;
  event_ = event;
}

Stream::~Stream() {
  (void)RANKMUX_API(EventDestroy)(static_cast<RANKMUX_API(Event_t)>(event_));
  (void)RANKMUX_API(StreamDestroy)(Native(*this));
}

void Stream::Transfer(void* to, const void* from, size_t bytes, Route route) {
  if (!ok() || bytes == 0) return;
  const RANKMUX_API(MemcpyKind) kind = route == Route::kToDevice ? RANKMUX_API(MemcpyHostToDevice)
                                       : route == Route::kToHost
                                           ? RANKMUX_API(MemcpyDeviceToHost)
                                           : RANKMUX_API(MemcpyDeviceToDevice);
  Check(*this, RANKMUX_API(MemcpyAsync)(to, from, bytes, kind, Native(*this)), "a copy");
}

void Stream::Clear(void* data, size_t bytes) {
  if (!ok() || bytes == 0) return;
  Check(*this, RANKMUX_API(MemsetAsync)(data, 0, bytes, Native(*this)), "zeroing");
}

void Stream::Follow(Stream& other) {
  Fail(other.status_);
  auto* event = static_cast<RANKMUX_API(Event_t)>(other.event_);
  Check(*this, RANKMUX_API(EventRecord)(event, Native(other)), "recording an event");
  Check(*this, RANKMUX_API(StreamWaitEvent)(Native(*this), event, 0), "waiting for an event");
}

absl::Status Stream::Synchronize() {
  Check(*this, RANKMUX_API(StreamSynchronize)(Native(*this)), "a kernel or a copy");
  return std::exchange(status_, absl::OkStatus());
}

TimingEvent::TimingEvent() {
  UseDevice();
  (void)RANKMUX_API(EventCreate)(reinterpret_cast<RANKMUX_API(Event_t)*>(&event_));
}
TimingEvent::~TimingEvent() {
  (void)RANKMUX_API(EventDestroy)(static_cast<RANKMUX_API(Event_t)>(event_));
}

void TimingEvent::Set(Stream& stream) {
  Check(stream, RANKMUX_API(EventRecord)(static_cast<RANKMUX_API(Event_t)>(event_), Native(stream)),
        "recording an event");
}

double TimingEvent::SecondsSince(const TimingEvent& earlier) const {
  float milliseconds = 0;
  (void)RANKMUX_API(EventElapsedTime)(&milliseconds,
                                      static_cast<RANKMUX_API(Event_t)>(earlier.event_),
                                      static_cast<RANKMUX_API(Event_t)>(event_));
  return 1e-3 * milliseconds;
}

}  // namespace rankmux::gpu
