#include "client/cp2k/dbm/matrix.h"

#include <atomic>

#include "client/cp2k/dbm/abi.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k::dbm {
namespace {

constexpr Routine<GetList> kRowSizes(Symbol::dbm_get_row_sizes),
    kColumnSizes(Symbol::dbm_get_col_sizes);
constexpr Routine<GetList> kOwnRows(Symbol::dbm_get_local_rows),
    kOwnColumns(Symbol::dbm_get_local_cols);
constexpr Routine<GetList> kRowOwners(Symbol::dbm_distribution_row_dist),
    kColumnOwners(Symbol::dbm_distribution_col_dist);
constexpr Routine<GetDistribution> kDistribution(Symbol::dbm_get_distribution);
constexpr Routine<Count> kNumBlocks(Symbol::dbm_get_num_blocks),
    kBlocksOfThread(Symbol::dbm_iterator_num_blocks);
constexpr Routine<IteratorStart> kStart(Symbol::dbm_iterator_start);
constexpr Routine<NextBlock> kNextBlock(Symbol::dbm_iterator_next_block);
constexpr Routine<void(void*)> kStop(Symbol::dbm_iterator_stop), kClear(Symbol::dbm_clear),
    kRelease(Symbol::dbm_release);
constexpr Routine<ReserveBlocks> kReserve(Symbol::dbm_reserve_blocks);
constexpr Routine<Create> kCreate(Symbol::dbm_create);

std::span<const int32_t> ListOf(const Routine<GetList>& get, const void* object) {
  int count = 0;
  const int* list = nullptr;
  get(object, &count, &list);
  return {list, static_cast<size_t>(count)};
}

sparse::Distribution DistributionOf(std::span<const int32_t> owners, std::span<const int32_t> own) {
  return {owners, own.empty() ? -1 : owners[own.front()]};
}

}  // namespace

bool Matrix::IsAvailable() {
  return AllExist(kRowSizes, kColumnSizes, kOwnRows, kOwnColumns, kRowOwners, kColumnOwners,
                  kDistribution, kNumBlocks, kBlocksOfThread, kStart, kNextBlock, kStop, kClear,
                  kRelease, kReserve, kCreate);
}

Matrix::Matrix(const void* matrix) : distribution_(kDistribution(matrix)) {
  native = const_cast<void*>(matrix);
  row_sizes = ListOf(kRowSizes, matrix);
  column_sizes = ListOf(kColumnSizes, matrix);
  rows = DistributionOf(ListOf(kRowOwners, distribution_), ListOf(kOwnRows, matrix));
  columns = DistributionOf(ListOf(kColumnOwners, distribution_), ListOf(kOwnColumns, matrix));
}

Matrix::~Matrix() {
  if (is_owned_) kRelease(native);
}

// DBM must be called by all threads here and in Reserve. Each sees the blocks of its own shards.
bool Matrix::List(sparse::LocalBlocks& blocks) const {
  blocks.places.resize(kNumBlocks(native));
  blocks.data.resize(blocks.size());
  std::atomic<int> taken = 0;
  OnAllThreads([&](int /*thread*/, int /*threads*/) {
    void* iterator = nullptr;
    kStart(&iterator, native);
    const int count = kBlocksOfThread(iterator), first = taken.fetch_add(count);
    for (int i = first, size = 0; i < first + count; ++i)
      kNextBlock(iterator, &blocks.places[i].row, &blocks.places[i].column, &blocks.data[i], &size,
                 &size);
    kStop(iterator);
  });
  return true;
}

// One thread brings the whole list, so that the blocks lie in the same order in every run.
void Matrix::Reserve(std::span<const rankmux_block> places, std::span<int32_t> scratch) {
  const int count = static_cast<int>(places.size());
  for (int i = 0; i < count; ++i) {
    scratch[i] = places[i].row;
    scratch[count + i] = places[i].column;
  }
  kClear(native);
  OnAllThreads([&](int thread, int /*threads*/) {
    kReserve(native, thread == 0 ? count : 0, scratch.data(), scratch.data() + count);
  });
}

std::unique_ptr<sparse::Matrix> Matrix::NewEmptyLike() const {
  void* object = nullptr;
  kCreate(&object, distribution_, "rankmux", static_cast<int>(row_sizes.size()),
          static_cast<int>(column_sizes.size()), row_sizes.data(), column_sizes.data());
  auto matrix = std::make_unique<Matrix>(object);
  matrix->is_owned_ = true;
  return matrix;
}

}  // namespace rankmux::cp2k::dbm
