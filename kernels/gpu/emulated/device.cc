#include "kernels/gpu/device.h"

#include <ucontext.h>

#include <array>
#include <memory>
#include <span>

constinit thread_local EmulatedIndex threadIdx, blockIdx, blockDim;

namespace rankmux::gpu {
namespace {

constexpr int kMaxThreads = 1024;
constexpr size_t kStackBytes = size_t{64} << 10;

struct Barrier {
  int waiting = 0;
  int round = 0;
};

struct Lanes {
  Barrier barrier;
  std::array<std::array<double, kWarpSize>, 2> values;  // By the parity of the barrier's round.
};

// The saved registers of a fiber. It avoids swapcontext, which makes a system call for each switch
// and so takes twenty times as long.
class Context {
 public:
  [[gnu::noinline, gnu::no_sanitize_address]] void SwitchTo(Context& other) {
    if (__builtin_setjmp(registers_) == 0) other.Resume();
  }

  // Calls `entry` on a stack of its own.
  [[gnu::noinline, gnu::no_sanitize_address]] void SwitchToNew(void (*entry)(),
                                                               std::span<char> stack) {
    if (__builtin_setjmp(registers_) != 0) return;
    ucontext_t start;
    getcontext(&start);
    start.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
    makecontext(&start, entry, 0);
    setcontext(&start);
  }

 private:
  [[gnu::noinline, gnu::no_sanitize_address]] void Resume() { __builtin_longjmp(registers_, 1); }

  void* registers_[5];
};

// Runs the GPU thread with one index, in each thread block in turn.
struct Fiber {
  Context context;
  const Barrier* barrier;  // The barrier that the fiber last came to, or null.
  int round;               // The fiber waits until this round of that barrier has ended.
  bool started = false, finished;
  std::array<char, kStackBytes> stack;
};

struct Block {
  const std::function<void()>* body;
  Context scheduler;
  Barrier barrier;
  std::array<Lanes, kMaxThreads / kWarpSize> warps;
  std::array<Fiber, kMaxThreads> fibers;
};

thread_local const std::unique_ptr<Block> block = std::make_unique_for_overwrite<Block>();

void WaitAtBarrier(Barrier& barrier, int threads) {
  Fiber& fiber = block->fibers[threadIdx.x];
  fiber.barrier = &barrier;
  fiber.round = barrier.round;
  if (++barrier.waiting == threads) barrier = {0, barrier.round + 1};
  fiber.context.SwitchTo(block->scheduler);
}

void RunFiber() {
  Fiber& fiber = block->fibers[threadIdx.x];
  fiber.started = true;
  while (true) {
    (*block->body)();
    fiber.finished = true;
    fiber.context.SwitchTo(block->scheduler);
  }
}

void RunBlock(int threads) {
  for (Fiber& fiber : std::span(block->fibers).first(threads)) {
    fiber.barrier = nullptr;
    fiber.finished = false;
  }
  for (int unfinished = threads; unfinished > 0;) {
    bool stuck = true;
    for (int t = 0; t < threads; ++t) {
      Fiber& fiber = block->fibers[t];
      if (fiber.finished || (fiber.barrier != nullptr && fiber.barrier->round == fiber.round)) {
        continue;
      }
      threadIdx.x = t;
      fiber.started ? block->scheduler.SwitchTo(fiber.context)
                    : block->scheduler.SwitchToNew(RunFiber, fiber.stack);
      unfinished -= fiber.finished ? 1 : 0;
      stuck = false;
    }
    if (stuck) std::abort();  // Deadlock: some threads never came to a barrier.
  }
}

}  // namespace

void Emulate(Blocks blocks, int threads, const std::function<void()>& thread) {
  block->body = &thread;
  blockDim.x = threads;
  for (int y = 0; y < blocks.y; ++y) {
    for (int x = 0; x < blocks.x; ++x) {
      blockIdx = {static_cast<unsigned>(x), static_cast<unsigned>(y)};
      RunBlock(threads);
    }
  }
}

void SyncWarp() { WaitAtBarrier(block->warps[Warp()].barrier, kWarpSize); }

const double* ShareWithWarp(double value) {
  Lanes& lanes = block->warps[Warp()];
  auto& values = lanes.values[lanes.barrier.round % 2];
  values[Lane()] = value;
  SyncWarp();
  return values.data();
}

}  // namespace rankmux::gpu

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  rankmux::gpu::WaitAtBarrier(rankmux::gpu::block->barrier, static_cast<int>(blockDim.x));
}
