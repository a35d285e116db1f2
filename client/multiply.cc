// The C functions for arrays and block products. They only encode: the daemon validates.

#include "client/multiply.h"

#include "client/connection.h"
#include "client/request.h"
#include "proto/wire.h"

namespace rankmux::client {
namespace {

static_assert(sizeof(rankmux_multiply_task) == wire::kMultiplyTaskBytes);

rankmux_v1_Multiply* Encode(const rankmux_multiply_desc& desc, rankmux_request& request) {
  if (desc.ntasks > RANKMUX_MAX_MULTIPLY_TASKS) {  // Before they are copied.
    throw Error(RANKMUX_INVALID_ARGUMENT, "ntasks is " + std::to_string(desc.ntasks) +
                                              ", and the limit is " +
                                              std::to_string(RANKMUX_MAX_MULTIPLY_TASKS));
  }
  request.Changes(desc.c);
  auto* out = request.message().As(rankmux_v1_Request_mutable_multiply);
  rankmux_v1_Multiply_set_alpha(out, desc.alpha);
  rankmux_v1_Multiply_set_a(out, desc.a);
  rankmux_v1_Multiply_set_b(out, desc.b);
  rankmux_v1_Multiply_set_c(out, desc.c);
  request.Input("tasks", desc.tasks, desc.ntasks,
                rankmux_v1_Multiply_mutable_tasks(out, request.message().arena.get()));
  return out;
}

}  // namespace

double TimeMultiply(rankmux_client* client, const rankmux_multiply_desc& desc, int extra_repeats,
                    bool regroup) {
  const Reply reply = Submit(client, &desc, [&](const auto&, rankmux_request& request) {
                        rankmux_v1_Multiply* out = Encode(desc, request);
                        rankmux_v1_Multiply_set_extra_repeats(out, extra_repeats);
                        rankmux_v1_Multiply_set_regroup(out, regroup);
                      })->Wait();
  return rankmux_v1_Timing_kernel_seconds(rankmux_v1_Reply_timing(reply.get()));
}

}  // namespace rankmux::client

using rankmux::client::Call;
using rankmux::client::Encode;
using rankmux::client::Fate;
using rankmux::client::Guarded;
using rankmux::client::NotNull;
using rankmux::client::Send;

rankmux_status rankmux_array_create(rankmux_client* client, size_t length, rankmux_array* array) {
  return Guarded([&] {
    NotNull("array", array) = 0;
    const auto encode = [&](auto&, auto* out) { rankmux_v1_CreateArray_set_length(out, length); };
    *array = rankmux_request::WaitForHandle(
        Send(client, rankmux_v1_Request_mutable_create_array, encode), Fate::kRemade);
  });
}

rankmux_status rankmux_pack_create(rankmux_client* client, const double* values, size_t count,
                                   rankmux_array* array) {
  return Guarded([&] {
    NotNull("array", array) = 0;
    const auto encode = [&](rankmux_request& request, auto* out) {
      rankmux_v1_CreateArray_set_length(out, count);
      request.Input("values", values, count,
                    rankmux_v1_CreateArray_mutable_values(out, request.message().arena.get()));
    };
    *array = rankmux_request::WaitForHandle(
        Send(client, rankmux_v1_Request_mutable_create_array, encode), Fate::kRemade);
  });
}

rankmux_status rankmux_array_grow(rankmux_client* client, rankmux_array array, size_t length) {
  return Guarded([&] {
    Call(client, rankmux_v1_Request_mutable_grow_array, [&](rankmux_request& request, auto* out) {
      request.Changes(array);
      rankmux_v1_GrowArray_set_array(out, array);
      rankmux_v1_GrowArray_set_length(out, length);
    });
  });
}

rankmux_status rankmux_array_write(rankmux_client* client, rankmux_array array, size_t offset,
                                   const double* values, size_t count) {
  return Guarded([&] {
    Call(client, rankmux_v1_Request_mutable_write_array, [&](rankmux_request& request, auto* out) {
      request.Changes(array);
      rankmux_v1_WriteArray_set_array(out, array);
      rankmux_v1_WriteArray_set_offset(out, offset);
      request.Input("values", values, count,
                    rankmux_v1_WriteArray_mutable_values(out, request.message().arena.get()));
    });
  });
}

rankmux_status rankmux_array_read(rankmux_client* client, rankmux_array array, size_t offset,
                                  double* values, size_t count) {
  return Guarded([&] {
    Call(client, rankmux_v1_Request_mutable_read_array, [&](rankmux_request& request, auto* out) {
      rankmux_v1_ReadArray_set_array(out, array);
      rankmux_v1_ReadArray_set_offset(out, offset);
      request.Output("values", {values, count},
                     rankmux_v1_ReadArray_mutable_values(out, request.message().arena.get()));
    });
  });
}

rankmux_status rankmux_array_free(rankmux_client* client, rankmux_array array) {
  return Guarded([&] {
    if (array != 0) NotNull("client", client).link.Release(array);
  });
}

rankmux_status rankmux_multiply(rankmux_client* client, const rankmux_multiply_desc* desc) {
  return Guarded([&] { rankmux::client::Submit(client, desc, Encode)->Wait(); });
}

rankmux_status rankmux_multiply_async(rankmux_client* client, const rankmux_multiply_desc* desc,
                                      rankmux_request** request) {
  return rankmux::client::SubmitInto(client, desc, Encode, request);
}
