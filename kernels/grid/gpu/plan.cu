// Prepares a task list on the device. Each kernel gives a thread to a task, and stable sorts bring
// the tasks into their three orders and the visits into the order of their tiles. So the order of
// every later sum follows from the list alone. The host only cuts the results into units of work.

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/gpu/algorithms.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/plan.h"
#include "kernels/status.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::GlobalThread;
using rankmux::gpu::KeysAndValues;

constexpr int kThreads = 128;
constexpr int kPlaceBits = 27;

enum class Order : uint8_t { kShape, kBlock, kPlace };

// The level, then a Morton code of the corner.
__device__ uint32_t PlaceKey(const Footprint& footprint) {
  uint32_t key = footprint.level;
  for (int bit = kPlaceBits / 3; bit > 0; --bit) {
    for (int d = 0; d < 3; ++d) key = key << 1 | (footprint.corner[d] >> bit & 1);
  }
  return key;
}

__global__ void WriteKeys(Tables tables, const Task* tasks, int count, Order order,
                          KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= count) return;
  const Task& task = tasks[i];
  out.keys[i] = order == Order::kShape   ? tables.ShapeOf(task).id()
                : order == Order::kBlock ? task.block
                                         : PlaceKey(tables.FootprintOf(task));
  out.values[i] = i;
}

__global__ void WritePairs(Tables tables, const Task* tasks, int count, KeysAndValues by_shape,
                           const Group* groups, const int32_t* group_of_shape, Pair* pairs,
                           Slot* slots) {
  const int i = GlobalThread();
  if (i >= count) return;
  const int group = group_of_shape[by_shape.keys[i]];
  pairs[i] = tables.PairOf(tasks[by_shape.values[i]]);
  slots[by_shape.values[i]] = {group, i - groups[group].first_task};
}

__global__ void WriteBlockTasks(int count, const uint64_t* by_block, const Slot* slots, Slot* out) {
  const int i = GlobalThread();
  if (i < count) out[i] = slots[by_block[i]];
}

__global__ void WritePlaced(Tables tables, const Task* tasks, int count, const uint64_t* by_place,
                            const Slot* slots, PlacedTask* out) {
  const int i = GlobalThread();
  if (i < count) out[i] = {tables.FootprintOf(tasks[by_place[i]]), slots[by_place[i]]};
}

// Calls visit(tile, offset of its origin, offsets that the task may touch in it) along one axis.
template <class Visitor>
__device__ void ForEachTile(const Footprint& footprint, const Lattice& lattice, int axis, int edge,
                            Visitor visit) {
  ForEachImage(footprint, lattice, axis, [&](Range indices, int corner) {
    for (int tile = indices.first / edge; tile <= indices.last / edge; ++tile) {
      const Range covered = {tile * edge, tile * edge + edge - 1};
      visit(tile, covered.first - corner, (covered & indices) - corner);
    }
  });
}

// Without `out` it counts each task's visits; with it, it writes them from there on.
__global__ void FindVisits(const RANKMUX_GRID_CONSTANT ResidentList list, uint64_t* first_visit,
                           KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= list.level_tasks.total()) return;
  const Footprint footprint = list.placed[i].footprint;
  const Lattice& lattice = list.tables.lattices[footprint.level];
  const Mat3 metric = lattice.metric;
  const Int3 tiles = TilesOf(lattice);
  uint64_t next = out.keys != nullptr ? first_visit[i] : 0;

  ForEachTile(footprint, lattice, 2, kTileDepth, [&](int tz, int z, Range zs) {
    ForEachTile(footprint, lattice, 1, kTileEdge, [&](int ty, int y, Range ys) {
      ForEachTile(footprint, lattice, 0, kTileEdge, [&](int tx, int x, Range xs) {
        uint64_t chunks = 0;
        for (int c = 0; c < kTileChunks; ++c) {
          const Range part = zs & (Range{0, kChunkDepth - 1} + (z + c * kChunkDepth));
          if (!part.empty() &&
              MayTouch(footprint.outline, metric, list.tables.stencils, {xs, ys, part})) {
            chunks |= 1 << c;
          }
        }
        if (chunks == 0) return;
        if (out.keys != nullptr) {
          out.keys[next] =
              list.level_tiles.starts[footprint.level] + (tz * tiles[1] + ty) * tiles[0] + tx;
          reinterpret_cast<Visit*>(out.values)[next] = {static_cast<uint64_t>(i), chunks, x, y, z};
        }
        ++next;
      });
    });
  });
  if (out.keys == nullptr) first_visit[i] = next;
}

__global__ void FindFirstVisits(const uint32_t* sorted_tiles, int num_visits, int count,
                                int32_t* first_visit) {
  const int tile = GlobalThread();
  if (tile >= count) return;
  int low = 0;
  for (int high = num_visits; low < high;) {
    const int middle = low + (high - low) / 2;
    if (sorted_tiles[middle] < static_cast<uint32_t>(tile)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  first_visit[tile] = low;
}

class Planner {
 public:
  Planner(const TaskList& source, Stream& stream, GpuPlan& plan)
      : source_(source), count_(source.num_tasks()), stream_(stream), plan_(plan) {}

  absl::Status Run() {
    list_.tables =
        source_.PlaceTables([&](const auto& table) { return plan_.memory.Upload(stream_, table); });
    list_.num_atoms = source_.num_atoms();
    list_.num_blocks = static_cast<int32_t>(source_.blocks().size());
    for (int level = 0; level < kMaxLevels; ++level) {
      const bool used = level < source_.num_levels();
      const Int3 tiles = used ? TilesOf(source_.lattices()[level]) : Int3{};
      list_.level_tiles.starts[level + 1] =
          list_.level_tiles.starts[level] + tiles[0] * tiles[1] * tiles[2];
      list_.level_tasks.starts[level + 1] =
          list_.level_tasks.starts[level] + (used ? source_.tasks_by_level()[level] : 0);
    }
    list_.by_shape.groups = plan_.memory.Upload(stream_, plan_.order.groups);
    list_.runs = plan_.memory.Upload(stream_, plan_.order.runs);
    list_.num_runs = static_cast<int32_t>(plan_.order.runs.size());
    SortTasks();
    ASSIGN_OR_RETURN(const std::vector<int32_t> first_visit, SortVisits());
    CutTilesIntoShares(first_visit);

    auto* on_device = plan_.memory.Allocate<ResidentList>(stream_, 1);
    stream_.Upload(on_device, &list_, 1);
    plan_.on_device = on_device;
    return stream_.Synchronize();
  }

 private:
  template <class Kernel, class... Arguments>
  void LaunchOver(int threads, Kernel* kernel, const Arguments&... arguments) {
    rankmux::gpu::Launch(stream_, kernel, {DivideRoundingUp(threads, kThreads)}, kThreads,
                         arguments...);
  }

  KeysAndValues AllocatePairs(int count) {
    return {scratch_.Allocate<uint32_t>(stream_, count),
            scratch_.Allocate<uint64_t>(stream_, count)};
  }

  void SortTasks() {
    const Tables& tables = list_.tables;
    const Task* tasks = scratch_.Upload(stream_, source_.problem().tasks);
    const KeysAndValues unsorted = AllocatePairs(count_), sorted = AllocatePairs(count_);
    const auto sort = [&](Order order, uint32_t key_limit) {
      LaunchOver(count_, WriteKeys, tables, tasks, count_, order, unsorted);
      rankmux::gpu::SortByKey(stream_, scratch_, unsorted, sorted, count_, key_limit);
    };

    auto* slots = scratch_.Allocate<Slot>(stream_, count_);
    auto* pairs = plan_.memory.Allocate<Pair>(stream_, count_);
    sort(Order::kShape, Shape::kNumIds);
    LaunchOver(count_, WritePairs, tables, tasks, count_, sorted, list_.by_shape.groups,
               scratch_.Upload(stream_, plan_.order.group_of_shape), pairs, slots);

    auto* block_tasks = plan_.memory.Allocate<Slot>(stream_, count_);
    sort(Order::kBlock, list_.num_blocks);
    LaunchOver(count_, WriteBlockTasks, count_, sorted.values, slots, block_tasks);

    auto* placed = plan_.memory.Allocate<PlacedTask>(stream_, count_);
    sort(Order::kPlace, static_cast<uint32_t>(source_.num_levels()) << kPlaceBits);
    LaunchOver(count_, WritePlaced, tables, tasks, count_, sorted.values, slots, placed);

    list_.by_shape.pairs = pairs;
    list_.block_tasks = block_tasks;
    list_.placed = placed;
  }

  // Returns where the visits of each tile start, and their total.
  absl::StatusOr<std::vector<int32_t>> SortVisits() {
    auto* by_task = scratch_.Allocate<uint64_t>(stream_, count_ + 1);
    const uint64_t zero = 0;
    uint64_t total = 0;
    stream_.Upload(by_task + count_, &zero, 1);
    LaunchOver(count_, FindVisits, list_, by_task, KeysAndValues{});
    rankmux::gpu::ExclusiveSum(stream_, scratch_, by_task, count_ + 1);
    stream_.Download(&total, by_task + count_, 1);
    RETURN_IF_ERROR(stream_.Synchronize());
    if (total > INT32_MAX) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the tasks meet tiles of the grid %d times, and the limit is %d", total, INT32_MAX));
    }

    const auto num_visits = static_cast<int>(total);
    const int num_tiles = list_.level_tiles.total();
    std::vector<int32_t> first_visit(num_tiles + 1);
    if (num_visits == 0) return first_visit;

    const KeysAndValues unsorted = AllocatePairs(num_visits);
    const KeysAndValues sorted = {scratch_.Allocate<uint32_t>(stream_, num_visits),
                                  plan_.memory.Allocate<uint64_t>(stream_, num_visits)};
    list_.visits = reinterpret_cast<const Visit*>(sorted.values);
    auto* by_tile = scratch_.Allocate<int32_t>(stream_, num_tiles + 1);
    LaunchOver(count_, FindVisits, list_, by_task, unsorted);
    rankmux::gpu::SortByKey(stream_, scratch_, unsorted, sorted, num_visits, num_tiles);
    LaunchOver(num_tiles + 1, FindFirstVisits, sorted.keys, num_visits, num_tiles + 1, by_tile);
    stream_.Download(first_visit.data(), by_tile, first_visit.size());
    RETURN_IF_ERROR(stream_.Synchronize());
    return first_visit;
  }

  void CutTilesIntoShares(const std::vector<int32_t>& first_visit) {
    const int longest = std::clamp(first_visit.back() / kWantedShares, kMinShare, kMaxShare);
    for (int level = 0; level < kMaxLevels; ++level) {
      const Range range = list_.level_tiles.Of({level, level});
      for (int t = range.first; t <= range.last; ++t) {
        const Int3 n = TilesOf(source_.lattices()[level]);
        const int i = t - range.first, end = first_visit[t + 1];
        const Int3 origin = {i % n[0] * kTileEdge, i / n[0] % n[1] * kTileEdge,
                             i / (n[0] * n[1]) * kTileDepth};
        const auto first_share = static_cast<int32_t>(shares_.size());
        const int num_shares = DivideRoundingUp(end - first_visit[t], longest);
        tiles_.push_back({level, origin, first_share, num_shares});
        for (int s = 0, visit = first_visit[t]; s < num_shares; ++s) {
          const int length = (end - visit) / (num_shares - s);
          shares_.push_back({t, first_share + s, visit, length});
          visit += length;
        }
      }
      std::stable_partition(shares_.begin() + list_.level_shares.starts[level], shares_.end(),
                            [&](const Share& share) { return 4 * share.num_visits > 3 * longest; });
      list_.level_shares.starts[level + 1] = static_cast<int32_t>(shares_.size());
    }
    list_.tiles = plan_.memory.Upload(stream_, tiles_);
    list_.shares = plan_.memory.Upload(stream_, shares_);
  }

  const TaskList& source_;
  const int count_;
  Stream& stream_;
  GpuPlan& plan_;
  ResidentList& list_ = plan_.list;
  Arena scratch_;

  // These must outlive their uploads.
  std::vector<Tile> tiles_;
  std::vector<Share> shares_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(const TaskList& list, Stream& stream) {
  auto plan = std::make_shared<GpuPlan>(list);
  RETURN_IF_ERROR(Planner(list, stream, *plan).Run());
  return plan;
}

}  // namespace rankmux::grid::gpu
