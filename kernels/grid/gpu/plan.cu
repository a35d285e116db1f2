// Prepares a task list on the device. Each kernel gives a thread to a task, and stable sorts bring
// the tasks into their three orders and the visits into the order of their tiles. So the order of
// every later sum follows from the list alone. The host only cuts the results into units of work.

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/gpu/algorithms.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/gpu/plan.h"
#include "kernels/grid/gpu/tiling.h"
#include "kernels/status.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::GlobalThread;
using rankmux::gpu::KeysAndValues;

constexpr int kThreads = 128;
constexpr int kPlaceBits = 24;

enum class Order : uint8_t { kGroup, kBlock, kPlace };

__device__ Band BandOf(const Tables& tables, const Task& task) {
  return Band::Of(tables.PartOf(tables.blocks[task.block]), tables.FollowsSphereRule(task),
                  tables.ShapeOf(task));
}

// The band and the level, then a Morton code of the corner.
__device__ uint32_t PlaceKey(const Tables& tables, const Task& task) {
  const Int3 corner = tables.FootprintOf(task).corner;
  uint32_t key = BandOf(tables, task).id() * kMaxLevels + task.level;
  for (int bit = kPlaceBits / 3; bit > 0; --bit) {
    for (int d = 0; d < 3; ++d) key = key << 1 | (corner[d] >> bit & 1);
  }
  return key;
}

__global__ void WriteKeys(Tables tables, const Task* tasks, int count, Order order,
                          const int32_t* group_of_id, KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= count) return;
  const Task& task = tasks[i];
  out.keys[i] = order == Order::kGroup   ? group_of_id[tables.GroupIdOf(task)]
                : order == Order::kBlock ? task.block
                                         : PlaceKey(tables, task);
  out.values[i] = i;
}

__global__ void WritePairs(Tables tables, const Task* tasks, int count, KeysAndValues by_group,
                           const Group* groups, Pair* pairs, Slot* slots) {
  const int i = GlobalThread();
  if (i >= count) return;
  const auto group = static_cast<int32_t>(by_group.keys[i]);
  pairs[i] = tables.PairOf(tasks[by_group.values[i]]);
  slots[by_group.values[i]] = {group, i - groups[group].first_task};
}

__global__ void WriteSummands(Tables tables, ByShape by_shape, int count, const uint64_t* by_block,
                              const Slot* slots, Summand* out) {
  const int i = GlobalThread();
  if (i < count) out[i] = SummandOf(tables, by_shape, slots[by_block[i]]);
}

__global__ void WritePlaced(Tables tables, const Task* tasks, int count, const uint64_t* by_place,
                            const Slot* slots, PlacedTask* out) {
  const int i = GlobalThread();
  if (i >= count) return;
  const Footprint footprint = tables.FootprintOf(tasks[by_place[i]]);
  const auto damping = [&](int axis) {
    return GaussianWalk::Damping(footprint.zetp, tables.lattices[footprint.level].metric, axis);
  };
  out[i] = {footprint, slots[by_place[i]], {damping(0), damping(1), damping(2)}};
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

// Without `out` it counts each task's visits; with it, it writes them from there on. They lie in
// the order of the groups, so that a stable sort by tile and band leaves them sorted by degree.
__global__ void FindVisits(const RANKMUX_GRID_CONSTANT ResidentList list,
                           const uint32_t* place_keys, uint64_t* first_visits, KeysAndValues out) {
  const int i = GlobalThread();
  if (i >= list.num_tasks) return;
  const Footprint footprint = list.placed[i].footprint;
  const Lattice& lattice = list.tables.lattices[footprint.level];
  const Mat3 metric = lattice.metric;
  const Int3 tiles = TilesOf(lattice);
  const uint32_t band = (place_keys[i] >> kPlaceBits) / kMaxLevels;
  uint64_t& first_visit = first_visits[list.by_shape.Index(list.placed[i].slot)];
  uint64_t next = out.keys != nullptr ? first_visit : 0;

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
          const int tile = list.first_tile[footprint.level] + (tz * tiles[1] + ty) * tiles[0] + tx;
          out.keys[next] = tile * Band::kNumIds + band;
          reinterpret_cast<Visit*>(out.values)[next] = {static_cast<uint64_t>(i), chunks, x, y, z};
        }
        ++next;
      });
    });
  });
  if (out.keys == nullptr) first_visit = next;
}

// Where each value of key >> shift starts.
__global__ void FindStarts(const uint32_t* sorted_keys, int num_keys, int shift, int count,
                           int32_t* starts) {
  const int value = GlobalThread();
  if (value >= count) return;
  int low = 0;
  for (int high = num_keys; low < high;) {
    const int middle = low + (high - low) / 2;
    if (sorted_keys[middle] >> shift < static_cast<uint32_t>(value)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[value] = low;
}

class Planner {
 public:
  Planner(const TaskList& source, Stream& stream, GpuPlan& plan)
      : source_(source), count_(source.num_tasks()), stream_(stream), plan_(plan) {}

  absl::Status Run() {
    RETURN_IF_ERROR(LayOutLevels());
    DescribeTasks();
    SortTasks();
    CutBlocksIntoPieces();
    ASSIGN_OR_RETURN(const std::vector<int32_t> first_visit, SortVisits());
    tiling_ = CutTilesIntoShares(source_.lattices(), first_visit);
    list_.tiles = plan_.memory.Upload(stream_, tiling_.tiles);
    list_.shares = plan_.memory.Upload(stream_, tiling_.shares);
    list_.band_shares = tiling_.band_shares;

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

  // Fills `starts` once the stream is synchronised.
  void DownloadStarts(const uint32_t* sorted_keys, int num_keys, int shift,
                      std::span<int32_t> starts) {
    const auto count = static_cast<int>(starts.size());
    auto* on_device = scratch_.Allocate<int32_t>(stream_, count);
    LaunchOver(count, FindStarts, sorted_keys, num_keys, shift, count, on_device);
    stream_.Download(starts.data(), on_device, count);
  }

  absl::Status LayOutLevels() {
    constexpr int kMaxTiles = INT32_MAX / Band::kNumIds - kThreads;
    for (int level = 0; level < kMaxLevels; ++level) {
      const Level empty = {};
      const Level& lattice = level < source_.num_levels() ? source_.lattices()[level] : empty;
      const Int3 tiles = TilesOf(lattice);
      list_.first_tile[level + 1] = list_.first_tile[level] + tiles[0] * tiles[1] * tiles[2];
      if (source_.problem().orthorhombic)
        list_.bricks[level] = Bricks(lattice.npts_local, list_.brick_points);
      list_.brick_points += list_.bricks[level].size;
      if (list_.first_tile[level + 1] > kMaxTiles || list_.bricks[level].size > INT32_MAX) {
        return absl::ResourceExhaustedError(absl::StrFormat(
            "level %d is too large: padded to whole tiles, the grids overflow an index of 31 bits",
            level));
      }
    }
    return absl::OkStatus();
  }

  void DescribeTasks() {
    const ShapeOrder& order = plan_.order;
    list_.tables =
        source_.PlaceTables([&](const auto& table) { return plan_.memory.Upload(stream_, table); });
    list_.num_tasks = count_;
    list_.num_atoms = source_.num_atoms();
    list_.num_blocks = static_cast<int32_t>(source_.blocks().size());
    list_.matrix_length = source_.matrix_length();
    list_.cab_size = order.cab_size;
    list_.by_shape.groups = plan_.memory.Upload(stream_, order.groups);
    list_.runs = plan_.memory.Upload(stream_, order.runs);
    const auto runs = static_cast<int>(order.runs.size()), back_runs = runs - order.front_runs;
    list_.part_runs[kBack] = {0, back_runs - 1};
    list_.part_runs[kFront] = {back_runs, runs - 1};
    std::array<int, kMaxDegree + 1> tasks_by_degree = {};
    for (const auto& [part, shape, tasks] : source_.groups()) {
      tasks_by_degree[shape.degree()] += tasks;
      for (const bool spheres : {false, true}) {
        int8_t& most = list_.max_degree[Band::Of(part, spheres, shape).id()];
        most = std::max(most, static_cast<int8_t>(shape.degree()));
      }
    }
    for (int above = count_; (above -= tasks_by_degree[list_.usual_degree]) > count_ / 8;)
      ++list_.usual_degree;
  }

  void SortTasks() {
    const Tables& tables = list_.tables;
    const Task* tasks = scratch_.Upload(stream_, source_.problem().tasks);
    const int32_t* group_of_id = scratch_.Upload(stream_, plan_.order.group_of_id);
    const KeysAndValues unsorted = AllocatePairs(count_), sorted = AllocatePairs(count_);
    const auto sort = [&](Order order, uint32_t key_limit) {
      LaunchOver(count_, WriteKeys, tables, tasks, count_, order, group_of_id, unsorted);
      rankmux::gpu::SortByKey(stream_, scratch_, unsorted, sorted, count_, key_limit);
    };

    auto* slots = scratch_.Allocate<Slot>(stream_, count_);
    auto* pairs = plan_.memory.Allocate<Pair>(stream_, count_);
    sort(Order::kGroup, plan_.order.groups.size());
    LaunchOver(count_, WritePairs, tables, tasks, count_, sorted, list_.by_shape.groups, pairs,
               slots);
    list_.by_shape.pairs = pairs;

    auto* summands = plan_.memory.Allocate<Summand>(stream_, count_);
    sort(Order::kBlock, list_.num_blocks);
    LaunchOver(count_, WriteSummands, tables, list_.by_shape, count_, sorted.values, slots,
               summands);
    list_.summands = summands;

    auto* placed = plan_.memory.Allocate<PlacedTask>(stream_, count_);
    sort(Order::kPlace, uint32_t{Band::kNumIds * kMaxLevels} << kPlaceBits);
    LaunchOver(count_, WritePlaced, tables, tasks, count_, sorted.values, slots, placed);
    list_.placed = placed;
    place_keys_ = sorted.keys;
  }

  void CutBlocksIntoPieces() {
    for (const Part part : {kFront, kBack}) {
      const auto first_piece = static_cast<int>(pieces_.size());
      for (int b = 0; b < list_.num_blocks; ++b) {
        const Block& block = source_.blocks()[b];
        if (list_.tables.PartOf(block) != part) continue;
        for (int first = 0; first < block.size(); first += kSumThreads)
          pieces_.push_back({b, first});
      }
      list_.part_pieces[part] = {first_piece, static_cast<int>(pieces_.size()) - 1};
    }
    list_.pieces = plan_.memory.Upload(stream_, pieces_);
  }

  // Returns where the visits of each band of each tile start, and their total.
  absl::StatusOr<std::vector<int32_t>> SortVisits() {
    auto* by_task = scratch_.Allocate<uint64_t>(stream_, count_ + 1);
    const uint64_t zero = 0;
    uint64_t total = 0;
    stream_.Upload(by_task + count_, &zero, 1);
    LaunchOver(count_, FindVisits, list_, place_keys_, by_task, KeysAndValues{});
    rankmux::gpu::ExclusiveSum(stream_, scratch_, by_task, count_ + 1);
    DownloadStarts(place_keys_, count_, kPlaceBits, list_.band_tasks.starts);
    stream_.Download(&total, by_task + count_, 1);
    RETURN_IF_ERROR(stream_.Synchronize());
    if (total > INT32_MAX) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the tasks meet tiles of the grid %d times, and the limit is %d", total, INT32_MAX));
    }

    const auto num_visits = static_cast<int>(total);
    const int num_keys = list_.first_tile.back() * Band::kNumIds;
    std::vector<int32_t> first_visit(num_keys + 1);
    if (num_visits == 0) return first_visit;

    const KeysAndValues unsorted = AllocatePairs(num_visits);
    const KeysAndValues sorted = {scratch_.Allocate<uint32_t>(stream_, num_visits),
                                  plan_.memory.Allocate<uint64_t>(stream_, num_visits)};
    list_.visits = reinterpret_cast<const Visit*>(sorted.values);
    LaunchOver(count_, FindVisits, list_, place_keys_, by_task, unsorted);
    rankmux::gpu::SortByKey(stream_, scratch_, unsorted, sorted, num_visits, num_keys);
    DownloadStarts(sorted.keys, num_visits, 0, first_visit);
    RETURN_IF_ERROR(stream_.Synchronize());
    return first_visit;
  }

  const TaskList& source_;
  const int count_;
  Stream& stream_;
  GpuPlan& plan_;
  ResidentList& list_ = plan_.list;
  Arena scratch_;
  const uint32_t* place_keys_ = nullptr;  // Of `placed`.

  // These must outlive their uploads.
  std::vector<Piece> pieces_;
  Tiling tiling_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> MakePlan(const TaskList& list, Stream& stream) {
  auto plan = std::make_shared<GpuPlan>(list);
  RETURN_IF_ERROR(Planner(list, stream, *plan).Run());
  return plan;
}

}  // namespace rankmux::grid::gpu
