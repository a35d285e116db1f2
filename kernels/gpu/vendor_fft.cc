// fft.h for CUDA and HIP. cuFFT and hipFFT have the same functions and constants, but for their
// prefix and the type of a plan's handle.

#include <algorithm>
#include <future>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "kernels/gpu/fft.h"
#include "kernels/gpu/vendor.h"
#include "kernels/gpu/vendor_libraries.h"

namespace rankmux::gpu {
namespace {

#if defined(__HIP_PLATFORM_AMD__)
using Handle = void*;
constexpr char kPrefix[] = "hipfft";
#else
using Handle = int;
constexpr char kPrefix[] = "cufft";
#endif

constexpr int kRealToComplex = 0x6a, kComplexToReal = 0x6c;  // In double precision.

struct Functions {
  static const auto& Get() { return FunctionsOf<Functions>(Library::kFft); }

  void FindIn(auto find) {
    const std::string prefix = kPrefix;
    find(prefix + "Create", create);
    find(prefix + "Destroy", destroy);
    find(prefix + "SetAutoAllocation", set_auto_allocation);
    find(prefix + "MakePlan3d", make_plan);
    find(prefix + "SetStream", set_stream);
    find(prefix + "SetWorkArea", set_work_area);
    find(prefix + "ExecD2Z", forward);
    find(prefix + "ExecZ2D", backward);
  }

  int (*create)(Handle*);
  int (*destroy)(Handle);
  int (*set_auto_allocation)(Handle, int is_on);
  int (*make_plan)(Handle, int slowest, int middle, int fastest, int type, size_t* work_bytes);
  int (*set_stream)(Handle, RANKMUX_API(Stream_t));
  int (*set_work_area)(Handle, void*);
  int (*forward)(Handle, const void* from, void* to);
  int (*backward)(Handle, const void* from, void* to);
};

absl::Status StatusOf(int result, const char* what) {
  return StatusOf(Library::kFft, result, what);
}

class VendorFft final : public Fft {
 public:
  static absl::StatusOr<std::unique_ptr<Fft>> Make(const Shape& shape) {
    RETURN_IF_ERROR(Functions::Get().status());
    const Functions& library = *Functions::Get();
    UseDevice();
    Handle handle = {};
    RETURN_IF_ERROR(StatusOf(library.create(&handle), "making a plan"));
    auto fft = std::make_unique<VendorFft>(shape, library, handle);
    RETURN_IF_ERROR(StatusOf(library.set_auto_allocation(handle, 0), "making a plan"));
    const auto [x, y, z] = shape.size;
    const int type = shape.direction == Direction::kForward ? kRealToComplex : kComplexToReal;
    RETURN_IF_ERROR(
        StatusOf(library.make_plan(handle, z, y, x, type, &fft->work_bytes_), "making a plan"));
    return fft;
  }

  VendorFft(const Shape& shape, const Functions& library, Handle handle)
      : Fft(shape), library_(library), handle_(handle) {}
  ~VendorFft() override { library_.destroy(handle_); }
  VendorFft(const VendorFft&) = delete;
  VendorFft& operator=(const VendorFft&) = delete;

  size_t work_bytes() const override { return work_bytes_; }

  void Run(Stream& stream, const void* from, void* to, void* work_area) override {
    const auto execute =
        shape().direction == Direction::kForward ? library_.forward : library_.backward;
    if (stream.ok()) stream.Fail(StatusOf(library_.set_stream(handle_, Native(stream)), "an FFT"));
    if (stream.ok() && work_bytes_ > 0)
      stream.Fail(StatusOf(library_.set_work_area(handle_, work_area), "an FFT"));
    if (stream.ok()) stream.Fail(StatusOf(execute(handle_, from, to), "an FFT"));
  }

 private:
  const Functions& library_;
  const Handle handle_;
  size_t work_bytes_ = 0;
};

// The plans that no one has borrowed, the latest first. Thread-safe.
class IdlePlans {
 public:
  static IdlePlans& Get() {
    static auto* const plans = new IdlePlans();
    return *plans;
  }

  bool Has(const Fft::Shape& shape) {
    const MutexLock lock(mutex_);
    return std::ranges::count(plans_, shape, &Fft::shape) > 0;
  }

  // Null if there is none of this shape.
  std::unique_ptr<Fft> Take(const Fft::Shape& shape) {
    const MutexLock lock(mutex_);
    const auto found = std::ranges::find(plans_, shape, &Fft::shape);
    if (found == plans_.end()) return nullptr;
    std::unique_ptr<Fft> plan = std::move(*found);
    plans_.erase(found);
    return plan;
  }

  void Keep(Fft* plan) {
    constexpr size_t kMostPlans = 64;
    const MutexLock lock(mutex_);
    plans_.emplace_front(plan);
    if (plans_.size() > kMostPlans) plans_.pop_back();
  }

 private:
  Mutex mutex_;
  std::list<std::unique_ptr<Fft>> plans_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::StatusOr<std::shared_ptr<Fft>> Fft::Borrow(const Shape& shape) {
  std::unique_ptr<Fft> plan = IdlePlans::Get().Take(shape);
  if (plan == nullptr) {
    ASSIGN_OR_RETURN(plan, VendorFft::Make(shape));
  }
  return std::shared_ptr<Fft>(plan.release(), [](Fft* done) { IdlePlans::Get().Keep(done); });
}

void Fft::PlanAhead(const std::set<std::array<int32_t, 3>>& sizes) {
  std::vector<std::future<void>> planners;  // Its destructor waits for them.
  for (const auto& size : sizes) {
    for (const Shape shape :
         {Shape{size, Direction::kForward}, Shape{size, Direction::kBackward}}) {
      if (!IdlePlans::Get().Has(shape))
        planners.push_back(std::async([shape] { Borrow(shape).IgnoreError(); }));
    }
  }
}

}  // namespace rankmux::gpu
