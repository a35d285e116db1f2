// Which of a node's GPUs a rank takes: the nearest that does not have its share of ranks yet.

#ifndef RANKMUX_NODE_PLACEMENT_H_
#define RANKMUX_NODE_PLACEMENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/cpu_list.h"
#include "node/job_step.h"

namespace rankmux::node {

// Zero if they have a CPU in common, or if either is empty. Otherwise it grows with the kernel's
// distance between their NUMA nodes.
int DistanceBetween(const CpuSet& a, const CpuSet& b,
                    const std::string& tables = "/sys/devices/system/node");

// Each device has numbered slots, and a rank holds one.
enum class Slot : uint8_t { kTaken, kOccupied, kNoDevice };
using TakeSlot = std::function<Slot(size_t device, int number)>;

// Takes a slot, and returns its device. `distances` are those from the rank to each device. Where
// the ranks are spread as evenly as the devices, the order in which they come does not matter.
std::optional<size_t> Place(std::span<const int> distances, const LocalTask& task,
                            const TakeSlot& take);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_PLACEMENT_H_
