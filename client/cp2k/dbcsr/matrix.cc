#include "client/cp2k/dbcsr/matrix.h"

#include "client/cp2k/hooks.h"

namespace rankmux::cp2k::dbcsr {
namespace {

constexpr Routine<GetInfo> kGetInfo(Symbol::__dbcsr_api_MOD_dbcsr_get_info);
constexpr Routine<IsValid> kIsValid(Symbol::__dbcsr_api_MOD_dbcsr_valid_index);
constexpr Routine<IteratorStart> kStart(Symbol::__dbcsr_api_MOD_dbcsr_iterator_start);
constexpr Routine<BlocksLeft> kBlocksLeft(Symbol::__dbcsr_api_MOD_dbcsr_iterator_blocks_left);
constexpr Routine<NextBlock> kNextBlock(Symbol::__dbcsr_api_MOD_dbcsr_iterator_next_2d_block_d);
constexpr Routine<IteratorStop> kStop(Symbol::__dbcsr_api_MOD_dbcsr_iterator_stop);
constexpr Routine<Clear> kClear(Symbol::__dbcsr_api_MOD_dbcsr_clear);
constexpr Routine<ReserveBlocks> kReserve(Symbol::__dbcsr_api_MOD_dbcsr_reserve_blocks);
constexpr Routine<Copy> kCopy(Symbol::__dbcsr_api_MOD_dbcsr_copy);
constexpr Routine<Release> kRelease(Symbol::__dbcsr_api_MOD_dbcsr_release);

constexpr Absent kNo = nullptr;
constexpr Logical kFalse = 0, kTrue = 1;

class Iterator {
 public:
  explicit Iterator(const void* matrix) { kStart(&state_, matrix, &kFalse, kNo, kNo, kNo, kNo); }
  ~Iterator() { kStop(&state_); }
  Iterator(const Iterator&) = delete;
  Iterator& operator=(const Iterator&) = delete;

  Opaque* get() { return &state_; }

 private:
  Opaque state_ = {};
};

}  // namespace

bool Matrix::IsAvailable() {
  return AllExist(kGetInfo, kIsValid, kStart, kBlocksLeft, kNextBlock, kStop, kClear, kReserve,
                  kCopy, kRelease);
}

Matrix::Matrix(const void* matrix) {
  native = const_cast<void*>(matrix);
  Describe();
}

Matrix::~Matrix() {
  if (owned_ != nullptr) kRelease(native);
}

void Matrix::Describe() {
  Integers row_owners = {}, column_owners = {}, rows_sized = {}, columns_sized = {};
  char type = 0;
  int data_type = 0;
  kGetInfo(native, kNo, kNo, kNo, kNo, kNo, kNo, kNo, kNo, &rows.own, &columns.own, kNo, kNo,
           &row_owners, &column_owners, &rows_sized, &columns_sized, kNo, kNo, kNo, kNo, &type,
           &data_type, &communicator_, size_t{0}, size_t{1});
  rows.owners = row_owners.AsSpan();
  columns.owners = column_owners.AsSpan();
  row_sizes = rows_sized.AsSpan();
  column_sizes = columns_sized.AsSpan();
  symmetry = type == 'S'   ? RANKMUX_SYMMETRIC
             : type == 'A' ? RANKMUX_ANTISYMMETRIC
                           : RANKMUX_GENERAL;
  is_supported_ = data_type == kRealDouble && (type == 'N' || symmetry != RANKMUX_GENERAL) &&
                  rows.owners.size() == row_sizes.size() &&
                  columns.owners.size() == column_sizes.size();
}

bool Matrix::List(sparse::LocalBlocks& blocks) const {
  blocks.places.clear();
  blocks.data.clear();
  if (kIsValid(native) == kFalse) return false;
  Iterator iterator(native);
  while (kBlocksLeft(iterator.get()) != kFalse) {
    int row = 0, column = 0;
    Descriptor<double, 2> block = {};
    Logical is_transposed = kFalse;
    kNextBlock(iterator.get(), &row, &column, &block, &is_transposed, kNo, kNo, kNo, kNo, kNo);
    if (is_transposed != kFalse || row < 1 || row > std::ssize(row_sizes) || column < 1 ||
        column > std::ssize(column_sizes) || (symmetry != RANKMUX_GENERAL && row > column)) {
      return false;
    }
    blocks.places.push_back({row - 1, column - 1});
    blocks.data.push_back(block.data);
  }
  return true;
}

void Matrix::Reserve(std::span<const rankmux_block> places, std::span<int32_t> scratch) {
  for (size_t i = 0; i < places.size(); ++i) {
    scratch[i] = places[i].row + 1;
    scratch[places.size() + i] = places[i].column + 1;
  }
  const auto new_rows = Integers::Of(scratch.first(places.size()));
  const auto new_columns = Integers::Of(scratch.subspan(places.size()));
  kClear(native);
  if (!places.empty()) kReserve(native, &new_rows, &new_columns, kNo);
  Describe();
}

std::unique_ptr<sparse::Matrix> Matrix::NewEmptyLike() const {
  auto object = std::make_unique<Opaque>();
  kCopy(object.get(), native, kNo, kNo, &kTrue, kNo, kNo, size_t{0}, size_t{0});
  kClear(object.get());
  auto matrix = std::make_unique<Matrix>(object.get());
  matrix->owned_ = std::move(object);
  return matrix;
}

}  // namespace rankmux::cp2k::dbcsr
