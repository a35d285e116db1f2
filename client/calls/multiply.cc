// The C functions for block products. They only encode: the daemon validates.

#include "client/calls/multiply.h"

#include "client/core/connection.h"
#include "client/core/request.h"
#include "proto/wire.h"

namespace rankmux::client {

template <>
constexpr size_t kFirstSize<rankmux_multiply_desc> = 56;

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

using rankmux::client::Encode;
using rankmux::client::Guarded;

rankmux_status rankmux_multiply(rankmux_client* client, const rankmux_multiply_desc* desc) {
  return Guarded([&] { rankmux::client::Submit(client, desc, Encode)->Wait(); });
}

rankmux_status rankmux_multiply_async(rankmux_client* client, const rankmux_multiply_desc* desc,
                                      rankmux_request** request) {
  return rankmux::client::SubmitInto(client, desc, Encode, request);
}
