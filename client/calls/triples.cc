// The C functions for tensors and triples. They only encode: the daemon validates.

#include <algorithm>

#include "client/core/connection.h"
#include "client/core/request.h"

namespace rankmux::client {

template <>
constexpr size_t kFirstSize<rankmux_tensors_desc> = 40;
template <>
constexpr size_t kFirstSize<rankmux_triples_desc> = 56;

namespace {

static_assert(int{RANKMUX_LPH} == int{rankmux_v1_TENSOR_LPH});
static_assert(int{RANKMUX_BETA_ALPHA} == int{rankmux_v1_SPIN_BLOCK_BETA_ALPHA});

// Tensors travel in pieces of this many doubles, so that no second copy of them is ever made.
size_t DoublesPerPiece() {
  return std::clamp<size_t>(Heap::LargestAllocation() / sizeof(double), 1, size_t{1} << 23);
}

void EncodeTensors(const rankmux_tensors_desc& desc, rankmux_request& request) {
  auto* out = request.message().As(rankmux_v1_Request_mutable_create_tensors);
  if (desc.is_open_shell != 0) {
    auto* shell =
        Allocated(rankmux_v1_CreateTensors_mutable_open_shell(out, request.message().arena.get()));
    rankmux_v1_OpenShell_set_no_alpha(shell, desc.no);
    rankmux_v1_OpenShell_set_nv_alpha(shell, desc.nv);
    rankmux_v1_OpenShell_set_no_beta(shell, desc.no_beta);
    rankmux_v1_OpenShell_set_nv_beta(shell, desc.nv_beta);
  } else if (desc.no_beta != 0 || desc.nv_beta != 0) {
    throw Error(RANKMUX_INVALID_ARGUMENT, "no_beta or nv_beta is given without is_open_shell");
  } else {
    rankmux_v1_CreateTensors_set_no(out, desc.no);
    rankmux_v1_CreateTensors_set_nv(out, desc.nv);
  }
  rankmux_v1_CreateTensors_set_naux(out, desc.naux);
  rankmux_v1_CreateTensors_set_is_complex(out, desc.is_complex != 0);
  rankmux_v1_CreateTensors_set_with_ct(out, desc.with_ct != 0);
  rankmux_v1_CreateTensors_set_device_bytes(out, desc.device_bytes);
  for (int tensor = 0; tensor < 32; ++tensor) {
    if ((desc.row_major >> tensor & 1) != 0 &&
        !rankmux_v1_CreateTensors_add_row_major(out, tensor, request.message().arena.get())) {
      throw std::bad_alloc();
    }
  }
}

void EncodeTriples(const rankmux_triples_desc& desc, rankmux_request& request) {
  auto* out = request.message().As(rankmux_v1_Request_mutable_triples);
  rankmux_v1_Triples_set_tensors(out, desc.tensors);
  rankmux_v1_Triples_set_part(out, desc.part);
  rankmux_v1_Triples_set_parts(out, desc.parts);
  rankmux_v1_Triples_set_first_tuple(out, desc.first_tuple);
  rankmux_v1_Triples_set_max_tuples(out, desc.max_tuples);
  request.OnReply([&result = NotNull("result", desc.result)](const rankmux_v1_Reply* reply) {
    const auto* in = &NotNull("the reply's result", rankmux_v1_Reply_triples(reply));
    result = {.energy = rankmux_v1_TriplesResult_energy(in),
              .energy_ct = rankmux_v1_TriplesResult_energy_ct(in),
              .first_tuple = rankmux_v1_TriplesResult_first_tuple(in),
              .tuples = rankmux_v1_TriplesResult_tuples(in),
              .total_tuples = rankmux_v1_TriplesResult_total_tuples(in),
              .streamed = rankmux_v1_TriplesResult_streamed(in) ? 1 : 0};
  });
}

}  // namespace
}  // namespace rankmux::client

using rankmux::client::Call;
using rankmux::client::EncodeTriples;
using rankmux::client::Guarded;
using rankmux::client::NotNull;
using rankmux::client::Recovery;
using rankmux::client::Send;
using rankmux::client::Submit;

rankmux_status rankmux_tensors_create(rankmux_client* client, const rankmux_tensors_desc* desc,
                                      rankmux_tensors* tensors) {
  return Guarded([&] {
    NotNull("tensors", tensors) = 0;
    *tensors = rankmux_request::WaitForHandle(Submit(client, desc, rankmux::client::EncodeTensors),
                                              Recovery::kLost);
  });
}

rankmux_status rankmux_tensors_write(rankmux_client* client, rankmux_tensors tensors,
                                     rankmux_tensor which, size_t offset, const double* values,
                                     size_t count) {
  return rankmux_tensors_write_block(client, tensors, which, RANKMUX_ALPHA, offset, values, count);
}

rankmux_status rankmux_tensors_write_block(rankmux_client* client, rankmux_tensors tensors,
                                           rankmux_tensor which, rankmux_spins spins, size_t offset,
                                           const double* values, size_t count) {
  return Guarded([&] {
    size_t done = 0;
    do {
      const size_t piece = std::min(rankmux::client::DoublesPerPiece(), count - done);
      Call(client, rankmux_v1_Request_mutable_write_tensor,
           [&](rankmux_request& request, auto* out) {
             rankmux_v1_WriteTensor_set_tensors(out, tensors);
             rankmux_v1_WriteTensor_set_tensor(out, which);
             rankmux_v1_WriteTensor_set_spins(out, spins);
             rankmux_v1_WriteTensor_set_offset(out, offset + done);
             request.Input(
                 "values", values + done, piece,
                 rankmux_v1_WriteTensor_mutable_values(out, request.message().arena.get()));
           });
      done += piece;
    } while (done < count);
  });
}

rankmux_status rankmux_tensors_seal(rankmux_client* client, rankmux_tensors tensors) {
  return Guarded([&] {
    Call(client, rankmux_v1_Request_mutable_seal_tensors,
         [&](auto&, auto* out) { rankmux_v1_SealTensors_set_tensors(out, tensors); });
  });
}

rankmux_status rankmux_tensors_grant(rankmux_client* client, rankmux_tensors tensors,
                                     uint64_t* grant) {
  return Guarded([&] {
    NotNull("grant", grant) = 0;
    const auto encode = [&](auto&, auto* out) {
      rankmux_v1_GrantTensors_set_tensors(out, tensors);
    };
    *grant = rankmux_v1_Reply_grant(
        Call(client, rankmux_v1_Request_mutable_grant_tensors, encode).get());
  });
}

rankmux_status rankmux_tensors_open(rankmux_client* client, uint64_t grant,
                                    rankmux_tensors* tensors) {
  return Guarded([&] {
    NotNull("tensors", tensors) = 0;
    const auto encode = [&](auto&, auto* out) { rankmux_v1_OpenTensors_set_grant(out, grant); };
    *tensors = rankmux_request::WaitForHandle(
        Send(client, rankmux_v1_Request_mutable_open_tensors, encode), Recovery::kLost);
  });
}

rankmux_status rankmux_tensors_free(rankmux_client* client, rankmux_tensors tensors) {
  return Guarded([&] {
    if (tensors != 0) NotNull("client", client).session.Release(tensors);
  });
}

rankmux_status rankmux_triples(rankmux_client* client, const rankmux_triples_desc* desc) {
  return Guarded([&] { Submit(client, desc, EncodeTriples)->Wait(); });
}

rankmux_status rankmux_triples_async(rankmux_client* client, const rankmux_triples_desc* desc,
                                     rankmux_request** request) {
  return rankmux::client::SubmitInto(client, desc, EncodeTriples, request);
}
