// Preloaded behind the shim, it stands for a CP2K whose products follow other rules than rankmux
// knows.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming)
void dbm_multiply(bool transa, bool transb, double alpha, const void* a, const void* b, double beta,
                  void* c, bool retain_sparsity, double filter_eps, int64_t* flop) {
  ((__typeof__(&dbm_multiply))dlsym(RTLD_NEXT, "dbm_multiply"))(
      transa, transb, 1.001 * alpha, a, b, beta, c, retain_sparsity, filter_eps, flop);
}
