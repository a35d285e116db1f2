#include "client/cp2k/sparse/blocks.h"

#include <algorithm>
#include <utility>

#include "client/cp2k/threads.h"

namespace rankmux::cp2k::sparse {
namespace {

auto KeyOf(rankmux_block place) { return std::pair(place.row, place.column); }

void AddUpSizes(const Matrix& matrix, std::span<const rankmux_block> places,
                std::vector<size_t>& starts) {
  starts.resize(places.size() + 1);
  for (size_t i = 0; i < places.size(); ++i) {
    const size_t rows = matrix.row_sizes[places[i].row],
                 columns = matrix.column_sizes[places[i].column];
    starts[i + 1] = starts[i] + rows * columns;
  }
}

// Gathers copies that continue each other, since one long copy is faster than many short ones.
class Copier {
 public:
  Copier() = default;
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;
  ~Copier() { std::copy_n(from_, count_, to_); }

  void Copy(std::span<const double> from, double* to) {
    if (from.data() != from_ + count_ || to != to_ + count_) {
      std::copy_n(std::exchange(from_, from.data()), std::exchange(count_, 0),
                  std::exchange(to_, to));
    }
    count_ += from.size();
  }

 private:
  const double* from_ = nullptr;
  double* to_ = nullptr;
  size_t count_ = 0;
};

}  // namespace

bool ListBlocks(const Matrix& matrix, LocalBlocks& blocks) {
  if (!matrix.List(blocks)) return false;
  AddUpSizes(matrix, blocks.places, blocks.starts);
  return true;
}

void Pack(const LocalBlocks& blocks, double* values) {
  ForEachPiece(blocks.size(), blocks.num_values() * sizeof(double), [&](size_t begin, size_t end) {
    Copier copier;
    for (size_t i = begin; i < end; ++i) copier.Copy(blocks.values(i), values + blocks.starts[i]);
  });
}

NewBlocks::NewBlocks(const Matrix& c, std::span<const rankmux_block> places, const double* values)
    : places_(places), values_(values), scratch_(2 * places.size()) {
  AddUpSizes(c, places, starts_);
  reserved_.places.reserve(places.size());
  reserved_.data.reserve(places.size());
}

size_t NewBlocks::Find(rankmux_block place, size_t guess) const {
  if (guess < size() && KeyOf(places_[guess]) == KeyOf(place)) return guess;
  const auto found = std::ranges::lower_bound(places_, KeyOf(place), {}, KeyOf);
  return found != places_.end() && KeyOf(*found) == KeyOf(place) ? found - places_.begin() : size();
}

bool NewBlocks::HasPatternOf(const LocalBlocks& blocks) const {
  size_t found = -1;
  return blocks.size() == size() && std::ranges::all_of(blocks.places, [&](rankmux_block place) {
           found = Find(place, found + 1);
           return found < size();
         });
}

// A matrix that has the right blocks already keeps its memory.
void NewBlocks::WriteTo(Matrix& c, const LocalBlocks& old) {
  const bool fits = HasPatternOf(old);
  if (!fits) {
    c.Reserve(places_, scratch_);
    c.List(reserved_);
  }
  const LocalBlocks& targets = fits ? old : reserved_;
  ForEachPiece(targets.size(), starts_.back() * sizeof(double), [&](size_t begin, size_t end) {
    Copier copier;
    for (size_t i = begin, found = begin; i < end; ++i, ++found) {
      found = Find(targets.places[i], found);
      copier.Copy(values(found), targets.data[i]);
    }
  });
}

}  // namespace rankmux::cp2k::sparse
