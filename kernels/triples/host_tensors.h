#ifndef RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_
#define RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/triples/layout.h"
#include "kernels/triples/scatter.h"

namespace rankmux::triples {

// In the order of v1::Tensor.
enum class Tensor : uint8_t { kEi, kEa, kTph, kTpphh, kVpphh, kVhhhp, kVppph, kJhhhp, kJppph };
inline constexpr int kNumTensors = 9;

struct Problem {
  int64_t no = 0, nv = 0;
  bool is_complex = false;
  bool with_ct = false;
  // For each tensor: whether its last index runs fastest, not its first.
  std::array<bool, kNumTensors> row_major = {};
};

// The tensors of a job in host memory. They arrive piece by piece, and go straight to their places
// in the layout of layout.h. The storage has a page-aligned section for each virtual y, which holds
// the single of y and then the pairs (y, z) for all z.
class HostTensors {
 public:
  // Takes all the memory at once, or says how much is lacking.
  static absl::StatusOr<std::unique_ptr<HostTensors>> Create(const Problem& problem);
  ~HostTensors();
  HostTensors(const HostTensors&) = delete;
  HostTensors& operator=(const HostTensors&) = delete;

  // Writes the doubles of a tensor from `offset` on. Fails with kInvalidArgument if they leave a
  // gap after those written so far, lie outside the tensor or are not finite.
  absl::Status Write(Tensor tensor, uint64_t offset, std::span<const double> values);

  // Fails unless all tensors are fully written and no energy denominator can vanish.
  absl::Status CheckComplete() const;

  // ReleasePages returns the storage's memory to the system, for use while a device has a copy.
  // ClaimPages takes the memory again, filled with zeros, or fails if the host has too little.
  void ReleasePages() const;
  absl::Status ClaimPages() const;

  const Layout& layout() const { return layout_; }
  const std::vector<double>& ei() const { return ei_; }
  std::span<double> storage() const {
    return {data_, static_cast<size_t>(section_length_ * layout_.nv)};
  }
  std::span<double> Section(int y) const {
    return storage().subspan(y * section_length_, section_length_);
  }

  // Returns panels that cover every box. `storage` is storage().data() or a copy, as on a device.
  Panels PanelsIn(const double* storage) const;
  Panels panels() const { return PanelsIn(data_); }

 private:
  explicit HostTensors(const Problem& problem);
  uint64_t LengthOf(Tensor tensor) const;
  std::vector<Placement> PlacementsOf(Tensor tensor);

  const Problem problem_;
  const Layout layout_;
  const int64_t section_length_;
  double* data_ = nullptr;
  std::vector<double> ei_;
  std::array<uint64_t, kNumTensors> filled_ = {};
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_HOST_TENSORS_H_
