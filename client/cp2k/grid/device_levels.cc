#include "client/cp2k/grid/device_levels.h"

#include <algorithm>
#include <utility>

#include "client/core/connection.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {

DeviceLevels& DeviceLevels::OfThisRank() {
  static auto* levels = new DeviceLevels();
  return *levels;
}

void DeviceLevels::ExpectDensity(const Size& size, bool is_expected) {
  if (is_expected) {
    expected_.insert(size);
  } else {
    expected_.erase(size);
  }
}

bool DeviceLevels::IsReachedBy(const rankmux_client& client) const {
  return is_allowed_ && OwnClient().get() == &client;
}

void DeviceLevels::HoldPotential(Grids grids) {
  size_t points = 0;
  for (const std::span<double> grid : grids) points += grid.size();
  if (!array_ || points > length_) {
    array_.reset();
    length_ = points + points / 8;  // Load balancing changes the boxes a little at each geometry.
    array_ = OwnClient().CreateArray(length_);

    // After a restart of the daemon, using the array must fail, and not read zeros.
    OwnClient().get()->session.DropRestorer(array_->handle());
  }
  held_ = std::move(grids);
}

void DeviceLevels::HoldDensity(Grids grids, std::function<void()> redo) {
  HoldPotential(std::move(grids));
  redo_ = std::move(redo);
}

bool DeviceLevels::Holds(const Grids& grids) const {
  return !held_.empty() && std::ranges::equal(held_, grids, [](const auto& a, const auto& b) {
    return a.data() == b.data() && a.size() == b.size();
  });
}

void DeviceLevels::RedoOnHost() {
  if (!redo_) return;
  const std::function<void()> redo = std::move(redo_);
  Discard();
  redo();
}

void DeviceLevels::Release() {
  held_.clear();
  redo_ = nullptr;
  has_failed_ = false;
}

void DeviceLevels::Discard() {
  if (!held_.empty()) array_.reset();
  Release();
}

}  // namespace rankmux::cp2k
