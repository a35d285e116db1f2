#include "client/cp2k/dense/remote_call.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/rounding.h"
#include "client/cp2k/dense/fingerprint.h"

namespace rankmux::cp2k::dense {
namespace {

using client::Allocated;
using client::Group;
using client::Region;

// Sending a smaller operand is faster than looking it up.
constexpr double kLeastCachedElements = 1 << 16;

// Each record of an exchange has the number of the rank's part.
struct Fingerprints {
  int64_t part;
  std::array<Fingerprint, 2> of_operands;
};
struct Staged {
  int64_t part;
  std::array<Region, 3> matrices;
  Region eigenvalues;
};

// For the leader: the handle of the daemon's matrix cache. It is valid as long as the group's
// token.
uint64_t CacheOf(const Group& group) {
  static auto* handles = new std::map<uint64_t, uint64_t>();
  uint64_t& handle = (*handles)[group.token()];
  if (handle == 0) {
    client::Message message;
    message.As(rankmux_v1_Request_mutable_open_matrix_cache);
    handle = group.Create(message);
  }
  return handle;
}

upb_StringView BytesOf(const Fingerprint& key) {
  return {reinterpret_cast<const char*>(key.data()), sizeof key};
}

void Encode(const CyclicAxis& axis, rankmux_v1_DenseAxis* out) {
  rankmux_v1_DenseAxis_set_size(Allocated(out), axis.size);
  rankmux_v1_DenseAxis_set_block(out, axis.block);
  rankmux_v1_DenseAxis_set_owners(out, axis.owners);
  rankmux_v1_DenseAxis_set_offset(out, axis.offset);
}

void Encode(Complex value, rankmux_v1_DenseScalar* out) {
  rankmux_v1_DenseScalar_set_real(Allocated(out), value.real());
  rankmux_v1_DenseScalar_set_imaginary(out, value.imag());
}

class RemoteCall {
 public:
  RemoteCall(const Call& call, const Communicator& communicator, GroupCall& steps)
      : call_(call), communicator_(communicator), steps_(steps) {}

  std::optional<Results> Run() {
    LookUpOperands();
    int64_t outcome = Attempt();

    // The cache has dropped an operand since the look-up. The second attempt sends both and uses no
    // cache, so it cannot fail in the same way.
    if (outcome == rankmux_v1_DENSE_OUTCOME_NOT_CACHED) {
      keys_ = {};
      is_cached_ = {};
      outcome = Attempt();
    }
    if (steps_.failure() || outcome != rankmux_v1_DENSE_OUTCOME_DONE) return std::nullopt;
    if (!eigenvalues_.empty()) communicator_.Broadcast(eigenvalues_);
    return Results{staged_c_, eigenvalues_};
  }

 private:
  using Flags = std::array<int32_t, 2>;

  bool MayBeCached(size_t operand) const {
    return !call_.is_eigenproblem() && matrices_[operand]->elements() >= kLeastCachedElements;
  }

  void LookUpOperands() {
    if (!MayBeCached(0) && !MayBeCached(1)) return;
    Fingerprints own = {part_};
    if (MayBeCached(0)) own.of_operands[0] = FingerprintIfFamiliar(call_.a);
    if (MayBeCached(1))
      own.of_operands[1] = is_b_a_ ? own.of_operands[0] : FingerprintIfFamiliar(call_.b);
    std::vector<Fingerprints> ranks = communicator_.AllGather(own);
    std::ranges::sort(ranks, {}, &Fingerprints::part);
    for (size_t i = 0; i < keys_.size(); ++i) {
      std::vector<Fingerprint> parts(ranks.size());
      std::ranges::transform(ranks, parts.begin(),
                             [&](const Fingerprints& rank) { return rank.of_operands[i]; });
      keys_[i] = Combine(*matrices_[i], parts);
    }
    if (keys_ == decltype(keys_)()) return;
    const std::vector<Flags> found = steps_.Lead<Flags>(
        [&](const Group& group, std::span<Flags> all) { std::ranges::fill(all, Find(group)); });
    if (!found.empty()) is_cached_ = found[0];
  }

  Flags Find(const Group& group) const {
    client::Message message;
    auto* out = message.As(rankmux_v1_Request_mutable_find_matrices);
    rankmux_v1_FindMatrices_set_cache(out, CacheOf(group));
    std::ranges::transform(
        keys_,
        Allocated(rankmux_v1_FindMatrices_resize_keys(out, keys_.size(), message.arena.get())),
        BytesOf);
    const client::Reply reply = group.Call(message);
    size_t count = 0;
    const bool* found = rankmux_v1_Reply_found(reply.get(), &count);
    Flags flags = {};
    std::copy_n(found, std::min(count, flags.size()), flags.begin());
    return flags;
  }

  int64_t Attempt() {
    const std::vector<Staged> ranks = steps_.Step([&](const Group& group) { return Stage(group); });
    const std::vector<int64_t> outcome =
        steps_.Lead<int64_t>([&](const Group& group, std::span<int64_t> all) {
          std::ranges::fill(all, Request(group, ranks));
        });
    return outcome.empty() ? 0 : outcome[0];
  }

  bool IsSent(size_t matrix) const {
    return matrix >= is_cached_.size() || is_cached_[matrix] == 0;
  }

  Staged Stage(const Group& group) {
    const bool shares_a = is_b_a_ && IsSent(0);
    const std::array counts = {IsSent(0) ? call_.a.local_values() : 0,
                               IsSent(1) && !shares_a ? call_.b.local_values() : 0,
                               call_.c.local_values(), call_.eigenvalues.size()};
    std::array<size_t, 5> starts = {};
    for (size_t i = 0; i < counts.size(); ++i) starts[i + 1] = starts[i] + RoundUp(counts[i], 32);
    auto* buffer =
        reinterpret_cast<double*>(GroupCall::Buffer(starts.back() * sizeof(double)).data());
    const auto room = [&](size_t i) { return std::span(buffer + starts[i], counts[i]); };

    Staged staged = {part_};
    for (size_t i = 0; i < matrices_.size(); ++i) {
      const Matrix& matrix = *matrices_[i];
      if (counts[i] > 0 && (&matrix != &call_.c || call_.reads_c()))
        matrix.CopyTo(matrix.At(room(i).data()));
      staged.matrices[i] = group.Locate(std::as_bytes(room(i == 1 && shares_a ? 0 : i)));
    }
    steps_.CountBusBytes(sizeof(double) *
                         (counts[0] + counts[1] + (call_.reads_c() ? 2 : 1) * counts[2]));
    staged_c_ = call_.c.At(room(2).data());
    eigenvalues_ = room(3);
    staged.eigenvalues = group.Locate(std::as_bytes(eigenvalues_));
    return staged;
  }

  int64_t Request(const Group& group, std::vector<Staged> ranks) const {
    client::Message message;
    upb_Arena* arena = message.arena.get();
    auto* out = message.As(rankmux_v1_Request_mutable_dense_call);
    rankmux_v1_DenseCall_set_routine(out, call_.routine);
    rankmux_v1_DenseCall_set_complex(out, call_.c.width == 2);
    rankmux_v1_DenseCall_set_on_right(out, call_.is_on_right);
    Encode(call_.alpha, rankmux_v1_DenseCall_mutable_alpha(out, arena));
    Encode(call_.beta, rankmux_v1_DenseCall_mutable_beta(out, arena));
    client::EncodeRegion(ranks[0].eigenvalues,
                         rankmux_v1_DenseCall_mutable_eigenvalues(out, arena));
    if (keys_ != decltype(keys_)()) rankmux_v1_DenseCall_set_cache(out, CacheOf(group));

    std::ranges::sort(ranks, {}, &Staged::part);
    const std::array fields = {rankmux_v1_DenseCall_mutable_a, rankmux_v1_DenseCall_mutable_b,
                               rankmux_v1_DenseCall_mutable_c};
    for (size_t i = 0; i < fields.size(); ++i) {
      if (matrices_[i]->exists()) EncodeMatrix(i, ranks, Allocated(fields[i](out, arena)), arena);
    }
    return rankmux_v1_Reply_dense(group.Call(message).get());
  }

  void EncodeMatrix(size_t i, std::span<const Staged> parts, rankmux_v1_DenseMatrix* out,
                    upb_Arena* arena) const {
    const Matrix& matrix = *matrices_[i];
    Encode(matrix.rows, rankmux_v1_DenseMatrix_mutable_rows(out, arena));
    Encode(matrix.columns, rankmux_v1_DenseMatrix_mutable_columns(out, arena));
    rankmux_v1_DenseMatrix_set_form(out, matrix.form);
    rankmux_v1_DenseMatrix_set_lower(out, matrix.is_lower);
    rankmux_v1_DenseMatrix_set_op(out, matrix.op);
    if (i < keys_.size() && keys_[i] != Fingerprint())
      rankmux_v1_DenseMatrix_set_key(out, BytesOf(keys_[i]));
    if (!IsSent(i)) return;
    for (const Staged& part : parts)
      client::EncodeRegion(part.matrices[i], rankmux_v1_DenseMatrix_add_parts(out, arena));
  }

  const Call& call_;
  const Communicator& communicator_;
  GroupCall& steps_;
  const std::array<const Matrix*, 3> matrices_ = {&call_.a, &call_.b, &call_.c};
  const int64_t part_ = int64_t{call_.c.own_row} * call_.c.columns.owners + call_.c.own_column;
  const bool is_b_a_ = call_.b.exists() && call_.b.HasValuesOf(call_.a);  // On this rank.

  // Of a and b, and the same on all ranks.
  std::array<Fingerprint, 2> keys_ = {};
  Flags is_cached_ = {};

  Matrix staged_c_;
  std::span<double> eigenvalues_;
};

}  // namespace

std::optional<Results> CallDaemon(const Call& call, const Communicator& communicator,
                                  GroupCall& steps) {
  return RemoteCall(call, communicator, steps).Run();
}

}  // namespace rankmux::cp2k::dense
