// A sparse product of CP2K's, whichever of its two libraries it is meant for.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_CALL_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_CALL_H_

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/cp2k/groups/communicator.h"
#include "client/cp2k/session.h"
#include "rankmux/rankmux.h"

namespace rankmux::cp2k::sparse {

// The blocks that this rank has of a matrix. They are valid until the matrix gets other blocks.
struct LocalBlocks {
  size_t size() const { return places.size(); }
  std::span<double> values(size_t block) const {
    return {data[block], starts[block + 1] - starts[block]};
  }
  size_t num_values() const { return starts.back(); }
  void Add(rankmux_block place, std::span<double> values) {
    places.push_back(place);
    data.push_back(values.data());
    starts.push_back(starts.back() + values.size());
  }

  std::vector<rankmux_block> places;
  std::vector<double*> data;
  std::vector<size_t> starts = {0};  // Where each would start if they lay end to end.
};

// This rank's blocks of a call. B has none of its own if it is the same matrix as A.
struct Operands {
  LocalBlocks a, b, c;
};

// How the blocks of one axis are dealt out to the rows or columns of a grid of ranks.
struct Distribution {
  std::span<const int32_t> owners;
  int own = -1;  // This rank's row or column. It may be negative if the rank owns nothing.
};

// A matrix of DBCSR or DBM. Indices count from zero.
class Matrix {
 public:
  virtual ~Matrix() = default;

  // Sets `places` and `data`. False if this rank's blocks are stored in a way that the shim does
  // not know.
  virtual bool List(LocalBlocks& blocks) const = 0;

  // Replaces this rank's blocks by these, with any values. `scratch` has two elements for each.
  virtual void Reserve(std::span<const rankmux_block> places, std::span<int32_t> scratch) = 0;

  // A new matrix of the same shape and distribution, without blocks. Collective.
  virtual std::unique_ptr<Matrix> NewEmptyLike() const = 0;

  void* native = nullptr;  // The library's object.
  std::span<const int32_t> row_sizes, column_sizes;
  Distribution rows, columns;
  int symmetry = RANKMUX_GENERAL;
};

// What a library tells its caller of the flops.
enum class FlopCount : uint8_t { kNotAsked, kMeanOfRanks, kOfOwnBlocks };

// Whether a product takes only some elements of this axis.
inline bool IsCut(const rankmux_sparse_axis& axis) { return axis.begin != 0 || axis.end != 0; }

// C = alpha op(A) op(B) + beta C, as all ranks of a communicator ask for it.
struct Call {
  Kind kind;
  Communicator communicator;
  const Matrix *a, *b;
  Matrix* c;
  rankmux_sparse_desc options;  // Without arrays.
  bool has_filter;              // DBCSR tells an eps of zero from none.
  FlopCount flop_count;

  // Lets the library compute the same product of other matrices, and returns its flop count.
  std::function<int64_t(const Matrix& a, const Matrix& b, Matrix& c)> run_original;

  std::span<const int32_t> inner_sizes() const {
    return options.a.transposed != 0 ? a->row_sizes : a->column_sizes;
  }

  bool is_b_a() const { return b->native == a->native; }
  const LocalBlocks& BlocksOfB(const Operands& own) const { return is_b_a() ? own.a : own.b; }

  // Whether the old values of C matter, and whether the places of its old blocks do.
  bool reads_c() const {
    return options.beta != 0 || IsCut(options.rows) || IsCut(options.columns);
  }
  bool keeps_c() const { return reads_c() || options.retain_sparsity != 0 || kind == Kind::kDbm; }
};

struct Outcome {
  std::optional<Reason> declined;  // The same on all ranks.

  // Unless this is set, the library must still do the call. It is set for a declined call too, if
  // the library has already done it for --record.
  bool is_done = false;

  int64_t flops = 0;       // As the library would tell them.
  uint64_t own_flops = 0;  // What the daemon has done for this rank's blocks.
  bool spans_nodes = false;
};

// Serves a call and counts it, or declines it.
Outcome TryProduct(const Call& call);

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_CALL_H_
