// Checks that a CP2K which nobody has tried computes its products as rankmux does.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_CHECK_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_CHECK_H_

#include <cstdint>
#include <memory>

#include "client/cp2k/sparse/call.h"
#include "client/cp2k/sparse/remote_product.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k::sparse {

// The calls of one configuration take the same path through the library and the engine, whatever
// their sizes.
uint32_t ConfigurationOf(const Call& call);

// Lets the library do the call, which leaves its result in C and its flop count in `flops`, and
// compares that with ours. Collective, and all ranks get the same answer.
Comparison RepeatAndCompare(const Call& call, const Operands& operands, const RemoteResult& ours,
                            int64_t& flops);

// A call like the given one, on matrices that have only a few made-up blocks. Collective.
class MadeUpCall {
 public:
  explicit MadeUpCall(const Call& real);

  const Call& call() const { return call_; }

 private:
  const std::unique_ptr<Matrix> a_, b_, c_;
  Call call_;
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_CHECK_H_
