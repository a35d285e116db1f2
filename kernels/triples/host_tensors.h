#ifndef RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_
#define RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/triples/layout.h"
#include "kernels/triples/problem.h"
#include "kernels/triples/scatter.h"

namespace rankmux::triples {

// The tensors of a job in host memory. They arrive piece by piece, and go straight to their places
// in the layout of layout.h. The storage has a page-aligned section for each virtual y, alpha's
// first. That holds the single of y, and then the pairs (y, z) for all z unless they are fitted.
class HostTensors {
 public:
  // Takes all the memory at once, or says how much is lacking.
  static absl::StatusOr<std::unique_ptr<HostTensors>> Create(const Problem& problem);
  ~HostTensors();
  HostTensors(const HostTensors&) = delete;
  HostTensors& operator=(const HostTensors&) = delete;

  // Writes the doubles of a block from `offset` on. Fails with kInvalidArgument if they leave a
  // gap after those written so far, lie outside the block or are not finite.
  absl::Status Write(Block block, uint64_t offset, std::span<const double> values);

  // Fails unless all tensors are fully written and no energy denominator can vanish. Otherwise it
  // readies them for an Engine, and must be the last call that changes them.
  absl::Status Seal();

  // ReleasePages returns the storage's memory to the system, for use while a device has a copy.
  // ClaimPages takes the memory again, filled with zeros, or fails if the host has too little.
  void ReleasePages() const;
  absl::Status ClaimPages() const;

  const Layout& layout() const { return layout_; }
  const std::vector<double>& ei() const { return ei_; }  // Alpha's, and then beta's.
  std::span<double> storage() const {
    return {data_, static_cast<size_t>(Start(1, layout_.nv[1]))};
  }
  std::span<double> Section(int spin, int y) const {
    return storage().subspan(Start(spin, y), section_lengths_[spin]);
  }

  // Returns panels that cover every box of a case. `storage` is storage().data() or a copy, as on
  // a device.
  Panels PanelsIn(double* storage, const SpinCase& spin_case) const;
  Panel Singles(int s) const { return SinglesIn(data_, s); }
  Panel Pairs(int s, int t) const { return PairsIn(data_, s, t); }

 private:
  explicit HostTensors(const Problem& problem);
  int64_t Start(int spin, int y) const {
    return spin * section_lengths_[0] * layout_.nv[0] + y * section_lengths_[spin];
  }
  Panel SinglesIn(double* storage, int s) const;
  Panel PairsIn(double* storage, int s, int t) const;
  std::vector<Placement> PlacementsOf(Block block);
  absl::Status CheckGap(int spin) const;
  void Antisymmetrise(int spin, int y) const;

  const Problem problem_;
  Layout layout_;
  std::array<int64_t, 2> section_lengths_ = {};  // By spin.
  double* data_ = nullptr;
  std::vector<double> ei_;
  std::map<Block, uint64_t> filled_;
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_
