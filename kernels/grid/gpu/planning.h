// The launches that make up a plan.

#ifndef RANKMUX_KERNELS_GRID_GPU_PLANNING_H_
#define RANKMUX_KERNELS_GRID_GPU_PLANNING_H_

#include <cstdint>

#include "kernels/gpu/algorithms.h"
#include "kernels/grid/gpu/resident_list.h"

namespace rankmux::grid::gpu {

using rankmux::gpu::KeysAndValues;
using rankmux::gpu::Stream;

inline constexpr int kPlanningThreads = 128;
inline constexpr int kPlaceBits = 24;

// Each needs the records of the first.
enum Order : uint8_t { kByGroup, kByBlock, kByPlace };

// The device's arrays of a plan in the making.
struct PlanArrays {
  Tables tables;
  ByShape by_shape;
  const Task* tasks;
  const int32_t* group_of_id;
  Slot* slots;  // By task.
  Pair* pairs;  // The records of each order.
  Summand* summands;
  PlacedTask* placed;
  uint64_t* first_visits;  // In the order of the groups.
  const int32_t* first_tile;
  int32_t num_tasks;
};

// A key for each task, with the task's index as its value.
void LaunchWriteKeys(Stream& stream, const PlanArrays& arrays, Order order, KeysAndValues out);
void LaunchWriteRecords(Stream& stream, const PlanArrays& arrays, Order order,
                        KeysAndValues sorted);

// Without `out` it counts each task's visits; with it, it writes them from first_visits on. So a
// stable sort by tile and band leaves them sorted by degree.
void LaunchFindVisits(Stream& stream, const PlanArrays& arrays, const uint32_t* place_keys,
                      KeysAndValues out);

// Where each value of key >> shift starts.
void LaunchFindStarts(Stream& stream, const uint32_t* sorted_keys, int num_keys, int shift,
                      int count, int32_t* starts);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_PLANNING_H_
