// The C function for sparse products. It only encodes: the daemon validates.

#include "client/calls/sparse.h"

#include <memory>

#include "client/core/group.h"
#include "client/core/request.h"

namespace rankmux::client {

template <>
constexpr size_t kFirstSize<rankmux_sparse_desc> = 256;

namespace {

static_assert(sizeof(rankmux_sparse_desc) >= kFirstSize<rankmux_sparse_desc>);
static_assert(int{RANKMUX_ANTISYMMETRIC} == int{rankmux_v1_SYMMETRY_ANTISYMMETRIC});
static_assert(int{RANKMUX_RULES_EARLY_DBM} == int{rankmux_v1_SPARSE_RULES_EARLY_DBM});

void EncodeProduct(const rankmux_sparse_desc& desc, rankmux_request& request) {
  rankmux_v1_SparseMultiply* out = EncodeSparseOptions(desc, request.message());
  upb_Arena* arena = request.message().arena.get();
  const auto add_sizes = [&](const char* field, const rankmux_sparse_axis& axis, auto axis_of) {
    request.Input(field, axis.sizes, axis.nblocks,
                  rankmux_v1_SparseAxis_mutable_sizes(axis_of(out, arena), arena));
  };
  add_sizes("rows.sizes", desc.rows, rankmux_v1_SparseMultiply_mutable_rows);
  add_sizes("inner.sizes", desc.inner, rankmux_v1_SparseMultiply_mutable_inner);
  add_sizes("columns.sizes", desc.columns, rankmux_v1_SparseMultiply_mutable_columns);

  const auto add_part = [&](const char* field, const rankmux_sparse_matrix& matrix,
                            auto matrix_of) {
    auto* part = Allocated(rankmux_v1_SparseMatrix_add_parts(matrix_of(out, arena), arena));
    request.Input(field, matrix.blocks, matrix.nblocks,
                  rankmux_v1_SparsePart_mutable_blocks(part, arena));
    request.Input(field, matrix.values, matrix.nvalues,
                  rankmux_v1_SparsePart_mutable_values(part, arena));
  };
  add_part("an array of a", desc.a, rankmux_v1_SparseMultiply_mutable_a);
  add_part("an array of b", desc.b, rankmux_v1_SparseMultiply_mutable_b);
  add_part("an array of c", desc.c, rankmux_v1_SparseMultiply_mutable_c);
}

template <class T>
auto Allocate(rankmux_client& client, size_t count) {
  const auto free = [&client](T* data) { rankmux_free(&client, data); };
  return std::unique_ptr<T, decltype(free)>(
      count > 0 ? reinterpret_cast<T*>(client.heap.Allocate(count * sizeof(T))) : nullptr, free);
}

rankmux_sparse_result MultiplyAndFetch(rankmux_client& client, const rankmux_sparse_desc* desc) {
  const Reply reply = Submit(&client, desc, EncodeProduct)->Wait();
  const ScopedHandle kept(client, rankmux_v1_Reply_handle(reply.get()));
  size_t count = 0;
  const rankmux_v1_SparseShare* const* shares = rankmux_v1_Reply_shares(reply.get(), &count);
  if (count != 1) throw Error(RANKMUX_INTERNAL, "the reply has no result");
  const size_t nblocks = rankmux_v1_SparseShare_blocks(*shares),
               nvalues = rankmux_v1_SparseShare_values(*shares);

  // The values come first, so that the far smaller list of blocks cannot split the hole that the
  // last call's values have left in the heap.
  auto values = Allocate<double>(client, nvalues);
  auto blocks = Allocate<rankmux_block>(client, nblocks);
  if (kept.get() != 0) {
    Call(&client, rankmux_v1_Request_mutable_fetch_share, [&](rankmux_request& request, auto* out) {
      upb_Arena* arena = request.message().arena.get();
      rankmux_v1_FetchShare_set_grant(out, rankmux_v1_Reply_grant(reply.get()));
      auto* to = Allocated(rankmux_v1_FetchShare_mutable_to(out, arena));
      request.Output("blocks", blocks.get(), nblocks,
                     rankmux_v1_SparsePart_mutable_blocks(to, arena));
      request.Output("values", values.get(), nvalues,
                     rankmux_v1_SparsePart_mutable_values(to, arena));
    });
  }
  return {nblocks, blocks.release(), nvalues, values.release(),
          rankmux_v1_SparseShare_flops(*shares)};
}

}  // namespace

rankmux_v1_SparseMultiply* EncodeSparseOptions(const rankmux_sparse_desc& desc, Message& message) {
  auto* out = message.As(rankmux_v1_Request_mutable_sparse_multiply);
  const auto set_limits = [&](const rankmux_sparse_axis& given, auto axis_of) {
    rankmux_v1_SparseAxis* axis = Allocated(axis_of(out, message.arena.get()));
    rankmux_v1_SparseAxis_set_begin(axis, given.begin);
    rankmux_v1_SparseAxis_set_end(axis, given.end);
  };
  set_limits(desc.rows, rankmux_v1_SparseMultiply_mutable_rows);
  set_limits(desc.inner, rankmux_v1_SparseMultiply_mutable_inner);
  set_limits(desc.columns, rankmux_v1_SparseMultiply_mutable_columns);
  const auto set_form = [&](const rankmux_sparse_matrix& given, auto matrix_of) {
    rankmux_v1_SparseMatrix* matrix = Allocated(matrix_of(out, message.arena.get()));
    rankmux_v1_SparseMatrix_set_symmetry(matrix, given.symmetry);
    rankmux_v1_SparseMatrix_set_transposed(matrix, given.transposed != 0);
  };
  set_form(desc.a, rankmux_v1_SparseMultiply_mutable_a);
  set_form(desc.b, rankmux_v1_SparseMultiply_mutable_b);
  set_form(desc.c, rankmux_v1_SparseMultiply_mutable_c);
  rankmux_v1_SparseMultiply_set_alpha(out, desc.alpha);
  rankmux_v1_SparseMultiply_set_beta(out, desc.beta);
  rankmux_v1_SparseMultiply_set_retain_sparsity(out, desc.retain_sparsity != 0);
  if (desc.filter_eps != 0) rankmux_v1_SparseMultiply_set_filter_eps(out, desc.filter_eps);
  rankmux_v1_SparseMultiply_set_rules(out, desc.rules);
  return out;
}

}  // namespace rankmux::client

rankmux_status rankmux_sparse_multiply(rankmux_client* client, const rankmux_sparse_desc* desc,
                                       rankmux_sparse_result* result) {
  using rankmux::client::NotNull;
  // A restart between the product and the fetch loses the result, so both are repeated.
  rankmux_status status = RANKMUX_DATA_LOST;
  for (int tries = 0; status == RANKMUX_DATA_LOST && tries <= rankmux::wire::kRestarts; ++tries) {
    status = rankmux::client::Guarded([&] {
      NotNull("result", result) = {};
      *result = rankmux::client::MultiplyAndFetch(NotNull("client", client), desc);
    });
  }
  return status;
}
