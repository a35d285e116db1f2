// A rank's level grids need not cross the bus. After a collocate they can stay on the device for
// the transform that follows, and after the transform of a potential for the integrate. CP2K's own
// buffers then hold nothing of use. The grid seam and pw's meet here, on one thread.

#ifndef RANKMUX_CLIENT_CP2K_GRID_DEVICE_LEVELS_H_
#define RANKMUX_CLIENT_CP2K_GRID_DEVICE_LEVELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "rankmux/client.h"

namespace rankmux::cp2k {

class DeviceLevels {
 public:
  using Size = std::array<int32_t, 3>;           // Of the finest level, as a whole.
  using Grids = std::vector<std::span<double>>;  // CP2K's buffers, cut to their levels' points.

  static DeviceLevels& OfThisRank();

  // The grid seam allows levels on the device if it does all grid work, and nothing else reads them
  // on the host.
  void Allow(bool is_allowed) { is_allowed_ = is_allowed; }

  // For the transform of a density: whether it will take the next one of this size from the device.
  void ExpectDensity(const Size& size, bool is_expected);
  void ExpectNoDensities() { expected_.clear(); }
  bool IsExpected(const Size& size) const { return is_allowed_ && expected_.contains(size); }

  // Whether levels on the device are allowed, and `client` is the rank's own, which has its lists.
  bool IsReachedBy(const rankmux_client& client) const;

  // Each makes the array stand for these grids, end to end. They throw if the daemon fails.
  // `redo` collocates again, into the grids themselves.
  void HoldDensity(Grids grids, std::function<void()> redo);
  void HoldPotential(Grids grids);

  bool Holds(const Grids& grids) const;
  uint64_t handle() const { return array_ ? array_->handle() : 0; }

  // If it holds a density, puts that into CP2K's buffers, and discards it.
  void RedoOnHost();

  // Notes that an integrate could not use the levels, so that pw::FinishPotential redoes it.
  void Fail() { has_failed_ = true; }
  bool has_failed() const { return has_failed_; }

  // Both end the holding. Discard is for after a failure, when the array may have been lost with
  // its daemon.
  void Release();
  void Discard();

 private:
  bool is_allowed_ = false;
  std::set<Size> expected_;

  std::optional<Array> array_;
  size_t length_ = 0;

  Grids held_;
  std::function<void()> redo_;
  bool has_failed_ = false;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_DEVICE_LEVELS_H_
