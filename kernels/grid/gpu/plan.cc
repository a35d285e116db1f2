// Prepares a task list on the device. Stable sorts bring the tasks into the three orders of
// resident_list.h, and the visits into the order of their tiles. So the order of every later sum
// depends on the list alone. The host only cuts the results into units of work.

#include "kernels/grid/gpu/plan.h"

#include <algorithm>
#include <span>
#include <vector>

#include "base/status.h"
#include "kernels/gpu/algorithms.h"
#include "kernels/grid/gpu/planning.h"
#include "kernels/grid/gpu/tiling.h"

namespace rankmux::grid::gpu {
namespace {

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
    tiling_ = CutVisitsIntoRuns(source_.lattices(), first_visit);
    list_.tiles = plan_.memory.Upload(stream_, tiling_.tiles);
    list_.visit_runs = plan_.memory.Upload(stream_, tiling_.visit_runs);
    list_.band_visit_runs = tiling_.band_visit_runs;

    auto* on_device = plan_.memory.Allocate<ResidentList>(stream_, 1);
    stream_.Upload(on_device, &list_, 1);
    plan_.on_device = on_device;
    return stream_.Synchronize();
  }

 private:
  KeysAndValues AllocatePairs(int count) {
    return {scratch_.Allocate<uint32_t>(stream_, count),
            scratch_.Allocate<uint64_t>(stream_, count)};
  }

  // Fills `starts` once the stream is synchronised.
  void DownloadStarts(const uint32_t* sorted_keys, int num_keys, int shift,
                      std::span<int32_t> starts) {
    const auto count = static_cast<int>(starts.size());
    auto* on_device = scratch_.Allocate<int32_t>(stream_, count);
    LaunchFindStarts(stream_, sorted_keys, num_keys, shift, count, on_device);
    stream_.Download(starts.data(), on_device, count);
  }

  absl::Status LayOutLevels() {
    constexpr int kMaxTiles = INT32_MAX / Band::kNumIds - kPlanningThreads;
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
    const auto runs = static_cast<int>(order.runs.size()), rest_runs = runs - order.core_runs;
    list_.part_runs[kRest] = {0, rest_runs - 1};
    list_.part_runs[kCore] = {rest_runs, runs - 1};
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
    auto* pairs = plan_.memory.Allocate<Pair>(stream_, count_);
    list_.by_shape.pairs = pairs;
    auto* first_tile = scratch_.Allocate<int32_t>(stream_, list_.first_tile.size());
    stream_.Upload(first_tile, list_.first_tile.data(), list_.first_tile.size());
    arrays_ = {.tables = list_.tables,
               .by_shape = list_.by_shape,
               .tasks = scratch_.Upload(stream_, source_.problem().tasks),
               .group_of_id = scratch_.Upload(stream_, plan_.order.group_of_id),
               .slots = scratch_.Allocate<Slot>(stream_, count_),
               .pairs = pairs,
               .summands = plan_.memory.Allocate<Summand>(stream_, count_),
               .placed = plan_.memory.Allocate<PlacedTask>(stream_, count_),
               .first_visits = scratch_.Allocate<uint64_t>(stream_, count_ + 1),
               .first_tile = first_tile,
               .num_tasks = count_};
    list_.summands = arrays_.summands;
    list_.placed = arrays_.placed;

    const KeysAndValues unsorted = AllocatePairs(count_), sorted = AllocatePairs(count_);
    const auto arrange = [&](Order order, uint32_t key_limit) {
      LaunchWriteKeys(stream_, arrays_, order, unsorted);
      rankmux::gpu::SortByKey(stream_, scratch_, unsorted, sorted, count_, key_limit);
      LaunchWriteRecords(stream_, arrays_, order, sorted);
    };
    arrange(kByGroup, plan_.order.groups.size());
    arrange(kByBlock, list_.num_blocks);
    arrange(kByPlace, uint32_t{Band::kNumIds * kMaxLevels} << kPlaceBits);
    place_keys_ = sorted.keys;
  }

  void CutBlocksIntoPieces() {
    for (const Part part : {kCore, kRest}) {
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
    uint64_t total = 0;
    stream_.Zero(arrays_.first_visits + count_, 1);
    LaunchFindVisits(stream_, arrays_, place_keys_, {});
    rankmux::gpu::ExclusiveSum(stream_, scratch_, arrays_.first_visits, count_ + 1);
    DownloadStarts(place_keys_, count_, kPlaceBits, list_.band_tasks.starts);
    stream_.Download(&total, arrays_.first_visits + count_, 1);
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
    LaunchFindVisits(stream_, arrays_, place_keys_, unsorted);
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
  PlanArrays arrays_ = {};
  const uint32_t* place_keys_ = nullptr;  // The sort key of each entry of list_.placed.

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
