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

// The three orders of resident_list.h. kByGroup must be written first, because the other two read
// the slots that it fills.
enum Order : uint8_t { kByGroup, kByBlock, kByPlace };

// The device arrays that the planning kernels read and write.
struct PlanArrays {
  Tables tables;
  ByShape by_shape;
  const Task* tasks;
  const int32_t* group_of_id;
  Slot* slots;             // By task.
  Pair* pairs;             // In the order kByGroup.
  Summand* summands;       // In the order kByBlock.
  PlacedTask* placed;      // In the order kByPlace.
  uint64_t* first_visits;  // Where each task's visits start, in the order kByGroup.
  const int32_t* first_tile;
  int32_t num_tasks;
};

// Writes each task's sort key for `order`, with the task's index as its value.
void LaunchWriteKeys(Stream& stream, const PlanArrays& arrays, Order order, KeysAndValues out);
// Writes the pairs, summands or placed tasks of `order`, given those keys sorted.
void LaunchWriteRecords(Stream& stream, const PlanArrays& arrays, Order order,
                        KeysAndValues sorted);

// If `out` is null, writes each task's number of visits to first_visits. Otherwise writes each
// task's visits to `out` from its first_visits on, keyed by tile and band. They are then in the
// order of the groups, so a stable sort leaves those of one key sorted by degree.
void LaunchFindVisits(Stream& stream, const PlanArrays& arrays, const uint32_t* place_keys,
                      KeysAndValues out);

// Sets starts[v], for each v < count, to the index of the first key with key >> shift >= v.
void LaunchFindStarts(Stream& stream, const uint32_t* sorted_keys, int num_keys, int shift,
                      int count, int32_t* starts);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_PLANNING_H_
