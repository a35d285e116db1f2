// The C functions for device arrays. They only encode: the daemon validates.

#include "client/core/connection.h"
#include "client/core/request.h"

using rankmux::client::Call;
using rankmux::client::Guarded;
using rankmux::client::NotNull;
using rankmux::client::Recovery;
using rankmux::client::Send;

rankmux_status rankmux_array_create(rankmux_client* client, size_t length, rankmux_array* array) {
  return Guarded([&] {
    NotNull("array", array) = 0;
    const auto encode = [&](auto&, auto* out) { rankmux_v1_CreateArray_set_length(out, length); };
    *array = rankmux_request::WaitForHandle(
        Send(client, rankmux_v1_Request_mutable_create_array, encode), Recovery::kRemade);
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
        Send(client, rankmux_v1_Request_mutable_create_array, encode), Recovery::kRemade);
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
    if (array != 0) NotNull("client", client).session.Release(array);
  });
}
