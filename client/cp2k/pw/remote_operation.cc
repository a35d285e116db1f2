#include "client/cp2k/pw/remote_operation.h"

#include <algorithm>
#include <utility>

#include "base/rounding.h"
#include "client/cp2k/pw/wave_tables.h"

namespace rankmux::cp2k::pw {
namespace {

using client::Allocated;
using client::Group;

bool HasLists(const Operation& operation) {
  return !std::ranges::all_of(operation.inputs, &Part::is_real) ||
         !std::ranges::all_of(operation.outputs, &Part::is_real);
}

size_t StagedBytes(const Part& part) {
  return part.region ? 0 : RoundUp(part.values.size_bytes(), 256);
}

size_t StagedBytes(const std::vector<Part>& parts) {
  size_t bytes = 0;
  for (const Part& part : parts) bytes += StagedBytes(part);
  return bytes;
}

template <class Message>
void EncodeTriple(const Int3& values, Message* message,
                  int32_t* (*resize)(Message*, size_t, upb_Arena*), upb_Arena* arena) {
  std::ranges::copy(values, Allocated(resize(Allocated(message), 3, arena)));
}

}  // namespace

RemoteOperation::RemoteOperation(Operation& operation, GroupCall& steps, bool has_table,
                                 bool repeats)
    : operation_(operation),
      steps_(steps),
      sends_table_(!has_table && HasLists(operation)),
      repeats_(repeats) {}

Results RemoteOperation::Run() {
  staged_ = steps_.Step([&](const Group& group) { return Stage(group); });
  const auto totals = steps_.Lead<Totals>([&](const Group& group, std::span<Totals> ranks) {
    std::ranges::fill(ranks, Request(group));
  });
  if (steps_.failure() == Reason::kDataLost) ForgetWaveTables();
  if (steps_.failure()) return {};

  for (size_t i = 0; i < copies_.size(); ++i) {
    CopyValues(results_.outputs[i], copies_[i]);
    results_.outputs[i] = copies_[i];
  }
  results_.energy = totals.energy;
  results_.virial = totals.virial;
  return std::move(results_);
}

bool RemoteOperation::has_outputs_on_device() const {
  return std::ranges::any_of(staged_, [&](const Staged& rank) {
    return std::ranges::any_of(std::span(rank.parts).subspan(operation_.inputs.size()),
                               [](const Staged::Place& place) { return place.values.is_array; });
  });
}

// The outputs take the place of the inputs, so one buffer serves for both.
RemoteOperation::Staged RemoteOperation::Stage(const Group& group) {
  if (operation_.place) operation_.place(operation_, group, repeats_);
  for (Part& input : operation_.inputs) {
    const std::span<const std::byte> values = std::as_bytes(input.values);
    if (!input.region && !values.empty() && group.client().heap.Find(values))
      input.region = group.Locate(values);
  }
  const size_t bytes = std::max(StagedBytes(operation_.inputs), StagedBytes(operation_.outputs));
  const size_t waves = sends_table_ ? operation_.grid.squares.size() : 0;
  std::byte* const buffer = steps_.Buffer(bytes + waves * sizeof(int32_t)).data();

  Staged staged = {};
  auto* place = staged.parts.begin();
  const auto lay_out = [&](const std::vector<Part>& parts, auto use) {
    std::byte* next = buffer;
    for (const Part& part : parts) {
      const std::span shared(reinterpret_cast<double*>(next), part.region ? 0 : part.values.size());
      *place++ = {part.region.value_or(group.Locate(std::as_bytes(shared))), part.first,
                  part.extent};
      use(part, shared);
      next += StagedBytes(part);
    }
  };
  lay_out(operation_.inputs, [](const Part& part, std::span<double> shared) {
    CopyValues(part.values.first(shared.size()), shared);
  });
  lay_out(operation_.outputs, [&](const Part& /*part*/, std::span<double> shared) {
    results_.outputs.emplace_back(shared);
    if (repeats_) copies_.emplace_back(shared.size());
  });

  const std::span slots(reinterpret_cast<int32_t*>(buffer + bytes), waves);
  operation_.grid.ListSlots(slots);
  staged.slots = group.Locate(std::as_bytes(slots));
  return staged;
}

RemoteOperation::Totals RemoteOperation::Request(const Group& group) {
  if (sends_table_) {
    std::vector<client::Region> slots;
    slots.reserve(staged_.size());
    for (const Staged& rank : staged_) slots.push_back(rank.slots);
    SendWaveTable(operation_.grid, group, slots);
  }
  client::Message message;
  arena_ = message.arena.get();
  operation_.encode(message, *this);
  const client::Reply reply = group.Call(message);
  const rankmux_v1_XcResult* result = rankmux_v1_Reply_xc(reply.get());
  if (result == nullptr) return {};
  Totals totals = {rankmux_v1_XcResult_energy(result)};
  size_t count = 0;
  const double* virial = rankmux_v1_XcResult_virial(result, &count);
  std::copy_n(virial, std::min(count, totals.virial.size()), totals.virial.begin());
  return totals;
}

void RemoteOperation::Input(size_t index, rankmux_v1_Field* field) const {
  Encode(operation_.inputs[index], index, field);
}

void RemoteOperation::Output(size_t index, rankmux_v1_Field* field) const {
  Encode(operation_.outputs[index], operation_.inputs.size() + index, field);
}

void RemoteOperation::Encode(const Part& own, size_t place, rankmux_v1_Field* field) const {
  EncodeTriple(own.npts, field, rankmux_v1_Field_resize_npts, arena_);
  if (!own.is_real) rankmux_v1_Field_set_waves(field, FindWaveTable(operation_.grid));
  for (const Staged& rank : staged_) {
    const auto& [values, first, extent] = rank.parts[place];
    if (!own.is_real) {
      client::EncodeRegion(values, rankmux_v1_Field_add_coefficients(field, arena_));
    } else if (values.bytes > 0) {
      rankmux_v1_Box* box = rankmux_v1_Field_add_boxes(field, arena_);
      EncodeTriple(first, box, rankmux_v1_Box_resize_first, arena_);
      EncodeTriple(extent, box, rankmux_v1_Box_resize_extent, arena_);
      client::EncodeRegion(values, rankmux_v1_Box_mutable_values(box, arena_));
    }
  }
}

}  // namespace rankmux::cp2k::pw
