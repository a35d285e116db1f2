#include "client/cp2k/pw/rehearsal.h"

#include <algorithm>
#include <set>
#include <vector>

#include "client/cp2k/pw/wave_tables.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k::pw {
namespace {

// A field without boxes is zero as an input, and takes nothing as an output.
void Post(std::span<const int> inputs, std::span<const int> outputs) {
  client::Message message;
  upb_Arena* arena = message.arena.get();
  auto* request = message.As(rankmux_v1_Request_mutable_transform);
  const auto encode = [&](std::span<const int> npts, auto add_term) {
    for (; !npts.empty(); npts = npts.subspan(3)) {
      auto* field = client::Allocated(rankmux_v1_TransformTerm_mutable_field(
          client::Allocated(add_term(request, arena)), arena));
      std::ranges::copy(npts.first(3),
                        client::Allocated(rankmux_v1_Field_resize_npts(field, 3, arena)));
    }
  };
  encode(inputs, rankmux_v1_Transform_add_inputs);
  encode(outputs, rankmux_v1_Transform_add_outputs);
  OwnClient().get()->session.WithRetries(
      [&](const client::SharedChannel& channel) { channel->Submit(message); });
}

}  // namespace

void RehearseTransforms(std::span<const int> npts) {
  static auto* rehearsed = new std::set<std::vector<int>>();
  if (npts.size() <= 3 || !HasWaveTable({npts[0], npts[1], npts[2]})) return;
  TryDaemon(Kind::kPw, [&](const Client& /*client*/) {
    if (!rehearsed->emplace(npts.begin(), npts.end()).second) return;
    Post(npts, npts.first(3));
    Post(npts.first(3), npts);
  });
}

}  // namespace rankmux::cp2k::pw
