// The shim starts no threads. It borrows those of CP2K's OpenMP runtime.

#ifndef RANKMUX_CLIENT_CP2K_THREADS_H_
#define RANKMUX_CLIENT_CP2K_THREADS_H_

#include <cstddef>
#include <functional>

namespace rankmux::cp2k {

// How many threads CP2K's parallel regions have. One in a build without OpenMP.
int NumThreads();

bool IsInParallelRegion();

// Calls `work` on each thread of such a region, with its number and their count. It must not throw.
void OnAllThreads(const std::function<void(int thread, int threads)>& work);

// Calls work(begin, end) for pieces of [0, count), in parallel if moving `bytes` is worth it.
void ForEachPiece(size_t count, size_t bytes, const std::function<void(size_t, size_t)>& work);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_THREADS_H_
