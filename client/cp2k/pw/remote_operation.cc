#include "client/cp2k/pw/remote_operation.h"

#include <algorithm>
#include <utility>

#include "base/rounding.h"
#include "client/cp2k/pw/wave_tables.h"

namespace rankmux::cp2k::pw {
namespace {

using client::Group;

bool HasLists(const Operation& operation) {
  return !std::ranges::all_of(operation.inputs, &Part::is_real) ||
         !std::ranges::all_of(operation.outputs, &Part::is_real);
}

}  // namespace

RemoteOperation::RemoteOperation(Operation& operation, GroupCall& steps, bool has_table,
                                 bool repeats)
    : operation_(operation),
      steps_(steps),
      sends_table_(!has_table && HasLists(operation)),
      repeats_(repeats) {}

Results RemoteOperation::Run() {
  const bool spans_nodes = steps_.teams().spans_nodes();
  if (spans_nodes && operation_.seam == Seam::kDensity)
    level_sum_.emplace(operation_, steps_, repeats_);
  if (spans_nodes)
    sent_bytes_ = steps_.Step([&](const Group& /*group*/) { return uint64_t{SentBytes()}; });
  staged_ = steps_.Step([&](const Group& group) { return Stage(group); });
  has_outputs_on_device_ = std::ranges::any_of(staged_, [&](const Staged& rank) {
    return std::ranges::any_of(std::span(rank.parts).subspan(operation_.inputs.size()),
                               [](const Place& place) { return place.values.is_array; });
  });
  if (spans_nodes && !steps_.failure()) ExchangeBetweenNodes();
  const std::vector<Totals> totals =
      steps_.Lead<Totals>([&](const Group& group, std::span<Totals> ranks) {
        std::ranges::fill(ranks, Request(group));
      });
  if (steps_.failure() == Reason::kDataLost) ForgetWaveTables();
  if (steps_.failure()) return {};

  for (size_t i = 0; i < copies_.size(); ++i) {
    CopyValues(results_.outputs[i], copies_[i]);
    results_.outputs[i] = copies_[i];
  }
  results_.totals = totals[0];  // GPUs may differ in the last bits, and the ranks must not.
  return std::move(results_);
}

size_t RemoteOperation::SentBytes() const {
  const size_t waves = sends_table_ ? operation_.grid.squares.size() : 0;
  return StagedBytes(operation_.inputs) + RoundUp(waves * sizeof(int32_t), 256);
}

bool RemoteOperation::IsProxyOf(int rank) const {
  return rank != steps_.rank() && steps_.teams().ProxyOf(rank, steps_.team().node) == steps_.rank();
}

// The outputs take the place of the inputs, so one buffer serves for both.
RemoteOperation::Staged RemoteOperation::Stage(const Group& group) {
  if (operation_.place) operation_.place(operation_, group, repeats_);
  if (sent_bytes_.empty()) FindInSharedMemory(operation_.inputs, group);
  size_t received = 0;
  for (int rank = 0; rank < std::ssize(sent_bytes_); ++rank)
    received += IsProxyOf(rank) ? sent_bytes_[rank] : 0;
  const size_t sent = SentBytes();
  if (!sent_bytes_.empty()) Communicator::Messages::CheckSpan(std::max(sent, received));
  const std::span<std::byte> buffer =
      GroupCall::Buffer(std::max(sent + received, StagedBytes(operation_.outputs)));
  sent_ = buffer.first(sent);
  received_ = buffer.subspan(sent, received);

  Staged staged = {.sent = group.Locate(sent_), .received = group.Locate(received_)};
  StageInputs(operation_.inputs, buffer.data(), group, staged.parts);
  for (const std::span<double> room :
       StageOutputs(operation_.outputs, buffer.data(), group,
                    std::span(staged.parts).subspan(operation_.inputs.size()))) {
    results_.outputs.emplace_back(room);
    if (repeats_) copies_.emplace_back(room.size());
  }
  const std::span slots(reinterpret_cast<int32_t*>(buffer.data() + StagedBytes(operation_.inputs)),
                        sends_table_ ? operation_.grid.squares.size() : 0);
  operation_.grid.ListSlots(slots);
  staged.slots = group.Locate(std::as_bytes(slots));
  return staged;
}

// Afterwards `staged_` says where each rank's inputs lie on this node.
void RemoteOperation::ExchangeBetweenNodes() {
  const Teams& teams = steps_.teams();
  const int own_node = steps_.team().node;
  Communicator::Messages messages(steps_.communicator());
  for (int node = 0; node < teams.size(); ++node) {
    if (node != own_node) messages.Send(teams.ProxyOf(steps_.rank(), node), sent_);
  }
  std::vector<uint64_t> used(staged_.size());  // By proxy.
  for (int rank = 0; rank < std::ssize(staged_); ++rank) {
    if (teams.NodeOf(rank) == own_node) continue;
    const int proxy = teams.ProxyOf(rank, own_node);
    const uint64_t start = std::exchange(used[proxy], used[proxy] + sent_bytes_[rank]);
    if (proxy == steps_.rank()) messages.Receive(rank, received_.subspan(start, sent_bytes_[rank]));

    Staged& guest = staged_[rank];
    const auto move = [&](client::Region& region) {
      if (region.bytes > 0)
        region =
            staged_[proxy].received.Slice(start + region.offset - guest.sent.offset, region.bytes);
    };
    move(guest.slots);
    for (size_t i = 0; i < guest.parts.size(); ++i) {
      if (i >= operation_.inputs.size()) guest.parts[i] = {};
      move(guest.parts[i].values);
    }
  }
  messages.Exchange();
  steps_.CountNetworkBytes(received_.size());
  steps_.TellLeaders<int32_t>(std::array{0});  // The leader waits until all ranks have received.
}

Totals RemoteOperation::Request(const Group& group) {
  if (sends_table_) {
    std::vector<client::Region> slots;
    slots.reserve(staged_.size());
    for (const Staged& rank : staged_) slots.push_back(rank.slots);
    SendWaveTable(operation_.grid, group, slots);
  }
  client::Message message;
  arena_ = message.arena.get();
  operation_.encode(message, *this);
  return Totals::Of(group.Call(message));
}

void RemoteOperation::Input(size_t index, rankmux_v1_Field* field) const {
  Encode(operation_.inputs[index], index, field);
}

void RemoteOperation::Output(size_t index, rankmux_v1_Field* field) const {
  Encode(operation_.outputs[index], operation_.inputs.size() + index, field);
}

void RemoteOperation::Encode(const Part& own, size_t place, rankmux_v1_Field* field) const {
  EncodeSize(own.npts, field, arena_);
  if (!own.is_real) rankmux_v1_Field_set_waves(field, FindWaveTable(operation_.grid));
  for (const Staged& rank : staged_) {
    const Place& part = rank.parts[place];
    if (!own.is_real)
      client::EncodeRegion(part.values, rankmux_v1_Field_add_coefficients(field, arena_));
    steps_.CountBusBytes(own.is_real ? AddBox(part, field, arena_) : part.values.bytes);
  }
}

}  // namespace rankmux::cp2k::pw
