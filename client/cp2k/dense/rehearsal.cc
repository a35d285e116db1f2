#include "client/cp2k/dense/rehearsal.h"

#include <cstddef>
#include <span>
#include <utility>

#include "client/core/connection.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k::dense {
namespace {

using client::Allocated;

// Smaller problems take other kernels than real ones do.
constexpr size_t kSize = 256, kElements = kSize * kSize;

void Post(rankmux_client& client) {
  // It is never freed, since no one learns when the daemon is done with it.
  constexpr size_t kValues = kElements + kSize;
  const std::span values(reinterpret_cast<double*>(client.heap.Allocate(
                             kValues * sizeof(double), client::Heap::Growth::kExact)),
                         kValues);
  for (size_t i = 0; i < kElements; ++i) values[i] = static_cast<double>(i % 7);

  client::Message message;
  upb_Arena* arena = message.arena.get();
  const auto locate = [&](std::span<const double> some, rankmux_v1_Region* out) {
    client::EncodeRegion(client.heap.Find(std::as_bytes(some)).value(), out);
  };
  const auto encode = [&](rankmux_v1_DenseForm form, rankmux_v1_DenseMatrix* out) {
    rankmux_v1_DenseMatrix_set_form(Allocated(out), form);
    rankmux_v1_DenseAxis_set_size(Allocated(rankmux_v1_DenseMatrix_mutable_rows(out, arena)),
                                  kSize);
    rankmux_v1_DenseAxis_set_size(Allocated(rankmux_v1_DenseMatrix_mutable_columns(out, arena)),
                                  kSize);
    locate(values.first(kElements), rankmux_v1_DenseMatrix_add_parts(out, arena));
  };
  auto* call = message.As(rankmux_v1_Request_mutable_dense_call);
  rankmux_v1_DenseCall_set_routine(call, rankmux_v1_DENSE_ROUTINE_DIAGONALISE);
  encode(rankmux_v1_DENSE_FORM_HERMITIAN, rankmux_v1_DenseCall_mutable_a(call, arena));
  encode(rankmux_v1_DENSE_FORM_GENERAL, rankmux_v1_DenseCall_mutable_c(call, arena));
  locate(values.last(kSize), rankmux_v1_DenseCall_mutable_eigenvalues(call, arena));
  client.session.WithRetries(
      [&](const client::SharedChannel& channel) { channel->Submit(message); });
}

}  // namespace

void Rehearse() {
  static bool has_posted = false;
  if (!std::exchange(has_posted, true))
    TryDaemon(Kind::kDense, [](const Client& client) { Post(*client.get()); });
}

}  // namespace rankmux::cp2k::dense
