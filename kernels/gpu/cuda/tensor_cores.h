// NVIDIA's FP64 mma instructions. Included through device.h.

#ifndef RANKMUX_KERNELS_GPU_CUDA_TENSOR_CORES_H_
#define RANKMUX_KERNELS_GPU_CUDA_TENSOR_CORES_H_

namespace rankmux::gpu {

inline constexpr int kSpan = 8, kDepth = 4, kSumsPerLane = 2;

__device__ __forceinline__ int FragmentRow() { return static_cast<int>(threadIdx.x % 32 / 4); }
__device__ __forceinline__ int FragmentColumn() { return static_cast<int>(threadIdx.x % 4); }
__device__ __forceinline__ int SumRow(int /*s*/) { return FragmentRow(); }
__device__ __forceinline__ int SumColumn(int s) { return 2 * FragmentColumn() + s; }

inline constexpr int kAdjacentSums = 2;
__device__ __forceinline__ void StoreAdjacentSums(double* pointer, const double* sums) {
  asm volatile("st.global.v2.f64 [%0], {%1, %2};" ::"l"(pointer), "d"(sums[0]), "d"(sums[1]));
}

template <int kM, int kN>
__device__ __forceinline__ void MultiplyAdd(const double (&a)[kM], const double (&b)[kN],
                                            double (&sums)[kM][kN][kSumsPerLane]) {
#if __CUDA_ARCH__ >= 900
  constexpr int kPaired = kM / 2 * 2;  // Hopper takes two fragments of A in the time of one.
#else
  constexpr int kPaired = 0;
#endif
#pragma unroll
  for (int y = 0; y < kN; ++y) {
#pragma unroll
    for (int x = 0; x < kPaired; x += 2) {
      asm volatile(
          "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(sums[x][y][0]), "+d"(sums[x][y][1]), "+d"(sums[x + 1][y][0]),
            "+d"(sums[x + 1][y][1])
          : "d"(a[x]), "d"(a[x + 1]), "d"(b[y]));
    }
#pragma unroll
    for (int x = kPaired; x < kM; ++x) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(sums[x][y][0]), "+d"(sums[x][y][1])
                   : "d"(a[x]), "d"(b[y]));
    }
  }
}

#if __CUDA_ARCH__ >= 900
#define RANKMUX_HAS_MULTIPLY_ADD_TWICE

template <int kM, int kN>
__device__ __forceinline__ void MultiplyAddTwice(const double (&a)[2][kM], const double (&b)[2][kN],
                                                 double (&sums)[kM][kN][kSumsPerLane]) {
  static_assert(kM % 2 == 0);
#pragma unroll
  for (int y = 0; y < kN; ++y) {
#pragma unroll
    for (int x = 0; x < kM; x += 2) {
      asm volatile(
          "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+d"(sums[x][y][0]), "+d"(sums[x][y][1]), "+d"(sums[x + 1][y][0]),
            "+d"(sums[x + 1][y][1])
          : "d"(a[0][x]), "d"(a[0][x + 1]), "d"(a[1][x]), "d"(a[1][x + 1]), "d"(b[0][y]),
            "d"(b[1][y]));
    }
  }
}
#endif

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_CUDA_TENSOR_CORES_H_
