#include "client/cp2k/pw/level_sum.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace rankmux::cp2k::pw {

LevelSum::LevelSum(Operation& operation, GroupCall& steps, bool repeats)
    : operation_(operation), steps_(steps) {
  const std::vector<Staged> ranks =
      steps.Step([&](const client::Group& group) { return Stage(group, repeats); });
  steps.Lead<int64_t>(
      [&](const client::Group& group, std::span<int64_t> /*records*/) { AddOnNode(group, ranks); });
  if (steps.failure()) return;
  AddBetweenNodes();

  std::span<double> rest = sums_;
  for (size_t level = 0; level < operation.inputs.size(); ++level) {
    const Place slab = SlabOf(level, steps.rank());
    const size_t count = slab.values.bytes / sizeof(double);
    Part& part = operation.inputs[level];
    part.first = slab.first;
    part.extent = slab.extent;
    part.values = std::exchange(rest, rest.subspan(count)).first(count);
    part.region.reset();
  }
  operation.place = nullptr;
}

Place LevelSum::SlabOf(size_t level, int rank) const {
  const auto [nx, ny, nz] = operation_.inputs[level].npts;
  const int32_t first = nz * rank / ranks_, planes = nz * (rank + 1) / ranks_ - first;
  return {{.bytes = sizeof(double) * nx * ny * planes}, {0, 0, first}, {nx, ny, planes}};
}

size_t LevelSum::SlabValuesOf(int rank) const {
  size_t bytes = 0;
  for (size_t level = 0; level < operation_.inputs.size(); ++level)
    bytes += SlabOf(level, rank).values.bytes;
  return bytes / sizeof(double);
}

LevelSum::Staged LevelSum::Stage(const client::Group& group, bool repeats) {
  if (operation_.place) operation_.place(operation_, group, repeats);
  FindInSharedMemory(operation_.inputs, group);
  size_t values = 0;
  for (int rank = 0; rank < ranks_; ++rank) {
    if (steps_.teams().ProxyOf(rank, steps_.team().node) == steps_.rank())
      values += SlabValuesOf(rank);
  }
  sums_.resize(SlabValuesOf(steps_.rank()) * steps_.teams().size());
  const size_t staged_bytes = StagedBytes(operation_.inputs),
               bytes = staged_bytes + values * sizeof(double);
  Communicator::Messages::CheckSpan(std::max(bytes, sums_.size() * sizeof(double)));
  std::byte* const buffer = GroupCall::Buffer(bytes).data();

  Staged staged = {};
  StageInputs(operation_.inputs, buffer, group, staged.levels);
  node_sums_ = {reinterpret_cast<const double*>(buffer + staged_bytes), values};
  staged.slabs = group.Locate(std::as_bytes(node_sums_));
  return staged;
}

// Each level is a Transform from the ranks' boxes to slabs of the same grid, which needs no FFT.
void LevelSum::AddOnNode(const client::Group& group, std::span<const Staged> ranks) const {
  std::vector<client::Message> messages(operation_.inputs.size());
  std::vector<rankmux_v1_Field*> sums;
  for (size_t level = 0; level < messages.size(); ++level) {
    upb_Arena* arena = messages[level].arena.get();
    auto* out = messages[level].As(rankmux_v1_Request_mutable_transform);
    const auto field_of = [&](rankmux_v1_TransformTerm* term) {
      rankmux_v1_Field* field =
          rankmux_v1_TransformTerm_mutable_field(client::Allocated(term), arena);
      EncodeSize(operation_.inputs[level].npts, field, arena);
      return field;
    };
    rankmux_v1_Field* input = field_of(rankmux_v1_Transform_add_inputs(out, arena));
    for (const int rank : steps_.team().ranks)
      steps_.CountBusBytes(AddBox(ranks[rank].levels[level], input, arena));
    sums.push_back(field_of(rankmux_v1_Transform_add_outputs(out, arena)));
  }

  std::vector<uint64_t> used(ranks_);  // By proxy.
  for (int rank = 0; rank < ranks_; ++rank) {
    const int proxy = steps_.teams().ProxyOf(rank, steps_.team().node);
    for (size_t level = 0; level < messages.size(); ++level) {
      Place slab = SlabOf(level, rank);
      slab.values = ranks[proxy].slabs.Slice(used[proxy], slab.values.bytes);
      used[proxy] += slab.values.bytes;
      steps_.CountBusBytes(AddBox(slab, sums[level], messages[level].arena.get()));
    }
  }
  for (client::Message& message : messages) group.Call(message);
}

void LevelSum::AddBetweenNodes() {
  const Teams& teams = steps_.teams();
  const size_t own = SlabValuesOf(steps_.rank());
  Communicator::Messages messages(steps_.communicator());
  std::span<const double> rest = node_sums_;
  for (int rank = 0; rank < ranks_; ++rank) {
    if (teams.ProxyOf(rank, steps_.team().node) != steps_.rank()) continue;
    const size_t count = SlabValuesOf(rank);
    messages.Send(rank, std::exchange(rest, rest.subspan(count)).first(count));
  }
  for (int node = 0; node < teams.size(); ++node)
    messages.Receive(teams.ProxyOf(steps_.rank(), node), std::span(sums_).subspan(node * own, own));
  messages.Exchange();
  steps_.CountNetworkBytes((sums_.size() - own) * sizeof(double));

  for (size_t next = own; next < sums_.size(); next += own)
    std::transform(sums_.data(), sums_.data() + own, &sums_[next], sums_.data(), std::plus());
}

}  // namespace rankmux::cp2k::pw
