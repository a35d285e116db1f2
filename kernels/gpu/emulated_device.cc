#include <ucontext.h>

#include <array>
#include <memory>
#include <vector>

#include "kernels/gpu/device.h"

constinit thread_local EmulatedIndex threadIdx, blockIdx, blockDim;

namespace rankmux::gpu {
namespace {

constexpr int kMaxThreads = 1024;
constexpr size_t kStackBytes = size_t{64} << 10;

struct Barrier {
  int waiting = 0;
  int round = 0;
};

// What lanes share, by the parity of their barrier's round.
template <class T>
using Shared = std::array<std::array<T, kWarpSize>, 2>;

struct Lanes {
  Barrier barrier;
  Shared<double> values;
  Shared<const void*> pointers;
};

struct Fiber {
  ucontext_t context;
  const Barrier* barrier;  // Where it waits, if it does,
  int round;               // and for which round to end.
  bool finished;
  std::array<char, kStackBytes> stack;
};

struct Block {
  const std::function<void()>* body;
  ucontext_t scheduler;
  Barrier barrier;
  std::array<Lanes, kMaxThreads / kWarpSize> warps;
  std::array<Fiber, kMaxThreads> fibers;
};

thread_local const std::unique_ptr<Block> block = std::make_unique_for_overwrite<Block>();

void Meet(Barrier& barrier, int threads) {
  Fiber& fiber = block->fibers[threadIdx.x];
  fiber.barrier = &barrier;
  fiber.round = barrier.round;
  if (++barrier.waiting == threads) barrier = {0, barrier.round + 1};
  swapcontext(&fiber.context, &block->scheduler);
}

template <class T>
const T* Share(Shared<T> Lanes::* shared, T value) {
  Lanes& lanes = block->warps[Warp()];
  auto& values = (lanes.*shared)[lanes.barrier.round % 2];
  values[Lane()] = value;
  SyncWarp();
  return values.data();
}

void RunFiber() {
  (*block->body)();
  block->fibers[threadIdx.x].finished = true;
}

void Start(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = kStackBytes};
  fiber.context.uc_link = &block->scheduler;
  makecontext(&fiber.context, RunFiber, 0);
  fiber.barrier = nullptr;
  fiber.finished = false;
}

void RunBlock(int threads) {
  for (int t = 0; t < threads; ++t) Start(block->fibers[t]);
  for (int unfinished = threads; unfinished > 0;) {
    bool stuck = true;
    for (int t = 0; t < threads; ++t) {
      Fiber& fiber = block->fibers[t];
      if (fiber.finished || (fiber.barrier != nullptr && fiber.barrier->round == fiber.round)) {
        continue;
      }
      threadIdx.x = t;
      swapcontext(&block->scheduler, &fiber.context);
      unfinished -= fiber.finished ? 1 : 0;
      stuck = false;
    }
    if (stuck) std::abort();  // Not all threads came to a barrier.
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

void SyncWarp() { Meet(block->warps[Warp()].barrier, kWarpSize); }

const double* ShareWithWarp(double value) { return Share(&Lanes::values, value); }
const void* const* ShareWithWarp(const void* value) { return Share(&Lanes::pointers, value); }

}  // namespace rankmux::gpu

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  rankmux::gpu::Meet(rankmux::gpu::block->barrier, static_cast<int>(blockDim.x));
}
