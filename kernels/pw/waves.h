#ifndef RANKMUX_KERNELS_PW_WAVES_H_
#define RANKMUX_KERNELS_PW_WAVES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/bulk_vector.h"
#include "kernels/backend/device_array.h"
#include "kernels/pw/field.h"

namespace rankmux::pw {

// Each rank lists some plane waves of a grid, in an order of its own. This is the validated table
// that leads from a wave to its entry in those lists, laid end to end. Immutable.
//
// A wave is named by its slot: the index of the point m mod size, for the Miller indices m. In full
// space the lists have every slot once. In half space, which needs odd sizes, they have one of each
// pair m and -m.
class Waves {
 public:
  // Reads each slot once, so the lists may change meanwhile.
  static absl::StatusOr<Waves> Create(const Int3& size,
                                      std::span<const std::span<const int32_t>> slots);

  const Int3& size() const { return size_; }
  std::span<const int64_t> list_lengths() const { return list_lengths_; }

  // By slot, and padded to an even length. ~e stands for the conjugate of entry e.
  std::span<const int32_t> entries() const { return entries_; }

  // Fills an empty array with the entries, and returns their address for Field::entries.
  absl::StatusOr<const int32_t*> CopyToDevice(ArrayEngine& engine, DeviceArray& array) const;

 private:
  explicit Waves(const Int3& size) : size_(size) {}

  Int3 size_;
  std::vector<int64_t> list_lengths_;
  BulkVector<int32_t> entries_;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_WAVES_H_
