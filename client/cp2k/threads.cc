#include "client/cp2k/threads.h"

#include "client/cp2k/hooks.h"

namespace rankmux::cp2k {
namespace {

struct OpenMp {
  using Query = int();
  using Parallel = void(void (*)(void*), void* data, unsigned threads, unsigned flags);

  static const OpenMp& Get() {
    static const OpenMp runtime;
    return runtime;
  }

  template <class Function>
  static Function* Find(const char* name) {
    return reinterpret_cast<Function*>(FindOutsideShim(name));
  }

  Parallel* const parallel = Find<Parallel>("GOMP_parallel");  // LLVM's and Intel's have it too.
  Query* const max_threads = Find<Query>("omp_get_max_threads");
  Query* const in_parallel = Find<Query>("omp_in_parallel");
  Query* const thread = Find<Query>("omp_get_thread_num");
  Query* const threads = Find<Query>("omp_get_num_threads");
};

}  // namespace

int NumThreads() { return OpenMp::Get().parallel != nullptr ? OpenMp::Get().max_threads() : 1; }

bool IsInParallelRegion() {
  return OpenMp::Get().parallel != nullptr && OpenMp::Get().in_parallel() != 0;
}

void OnAllThreads(const std::function<void(int, int)>& work) {
  if (OpenMp::Get().parallel == nullptr) return work(0, 1);
  const auto* shared = &work;
  const auto run = [](void* data) {
    (**static_cast<decltype(shared)*>(data))(OpenMp::Get().thread(), OpenMp::Get().threads());
  };
  OpenMp::Get().parallel(run, static_cast<void*>(&shared), 0, 0);
}

void ForEachPiece(size_t count, size_t bytes, const std::function<void(size_t, size_t)>& work) {
  constexpr size_t kLeastParallelBytes = 1 << 19;
  if (bytes < kLeastParallelBytes) return work(0, count);
  OnAllThreads([&](int thread, int threads) {
    work(count * thread / threads, count * (thread + 1) / threads);
  });
}

}  // namespace rankmux::cp2k
