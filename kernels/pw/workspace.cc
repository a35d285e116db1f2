#include "kernels/pw/workspace.h"

#include <numeric>
#include <set>
#include <utility>

#include "kernels/pw/waves.h"

namespace rankmux::pw {
namespace {

// A grid gets as many bytes as its spectrum, so that either can reuse the other's memory.
size_t BytesOf(const Int3& size) { return PointsOf(SpectrumSize(size)) * sizeof(Complex); }

Complex* AsComplex(const Workspace::Scratch& memory) { return static_cast<Complex*>(memory.get()); }

bool IsPlain(const Term& term) {
  return term.field.is_real() && term.derivative == kNoDerivative && term.scale == 1;
}

std::set<Int3> SizesOfRealFields(const Transform& transform) {
  std::set<Int3> sizes;
  for (const std::vector<Term>* terms : {&transform.inputs, &transform.outputs}) {
    for (const Term& term : *terms) {
      if (term.field.is_real()) sizes.insert(term.field.size);
    }
  }
  return sizes;
}

}  // namespace

Workspace::Scratch Workspace::Allocate(size_t bytes) {
  const std::shared_ptr<Allocation>* best = nullptr;
  for (const auto& allocation : allocations_) {
    if (allocation.use_count() > 1 || allocation->bytes < bytes) continue;
    if (best == nullptr || allocation->bytes < (*best)->bytes) best = &allocation;
  }
  if (best == nullptr)
    best = &allocations_.emplace_back(std::make_shared<Allocation>(steps_.Allocate(bytes), bytes));
  return {*best, (*best)->data};
}

Workspace::Staging Workspace::Stage(std::span<const std::span<double>> arrays) {
  size_t bytes = 0;
  for (const std::span<double> array : arrays) bytes += array.size_bytes();
  Staging staging = {bytes > 0 ? Allocate(bytes) : nullptr};
  auto* next = static_cast<double*>(staging.memory.get());
  for (const std::span<double> array : arrays) {
    staging.copies.push_back({next, array});
    if (next != nullptr) next += array.size();
  }
  return staging;
}

Workspace::Staging Workspace::Stage(const Field& field, std::vector<PlacedBox>& boxes) {
  std::vector<std::span<double>> on_host;
  for (const Box& box : field.boxes) {
    if (!box.on_device) on_host.push_back(box.values);
  }
  Staging staging = Stage(on_host);
  auto copy = staging.copies.begin();
  for (const Box& box : field.boxes)
    boxes.push_back({box.first, box.extent, box.on_device ? box.values.data() : copy++->on_device});
  return staging;
}

Workspace::Grid Workspace::Fold(const Field& field) {
  std::vector<PlacedBox> boxes;
  const Staging staging = Stage(field, boxes);
  steps_.Upload(staging.copies);
  Grid grid = {field.size, Allocate(BytesOf(field.size))};
  steps_.Fold(grid.size, boxes, grid.values());
  return grid;
}

void Workspace::Spread(const Grid& grid, const Field& field) {
  std::vector<PlacedBox> boxes;
  outputs_.push_back(Stage(field, boxes));
  steps_.Spread(grid.size, grid.values(), boxes);
}

Workspace::Coefficients Workspace::Forward(const Grid& grid) {
  const Scratch spectrum = Allocate(BytesOf(grid.size));
  steps_.Forward(grid.size, grid.values(), AsComplex(spectrum));
  const double scale = 1 / static_cast<double>(PointsOf(grid.size));
  return {{grid.size, kNoDerivative, scale, AsComplex(spectrum), nullptr}, spectrum};
}

Workspace::Grid Workspace::Backward(const WaveSum& sum) {
  const Scratch spectrum = Allocate(BytesOf(sum.size));
  steps_.FillSpectrum(sum, AsComplex(spectrum));
  Grid grid = {sum.size, Allocate(BytesOf(sum.size))};
  steps_.Backward(sum.size, AsComplex(spectrum), grid.values());
  return grid;
}

Workspace::Coefficients Workspace::Read(const Field& field) {
  if (field.is_real()) return Forward(Fold(field));
  const Staging staging = Stage(field.coefficients);
  steps_.Upload(staging.copies);
  return {{field.size, kNoDerivative, 1, AsComplex(staging.memory), field.entries}, staging.memory};
}

void Workspace::Write(const WaveSum& sum, const Field& field) {
  if (field.is_real()) return Spread(Backward(sum), field);
  const std::span<const int64_t> lengths = field.waves->list_lengths();
  Staging& staging = outputs_.emplace_back(
      Allocate(std::reduce(lengths.begin(), lengths.end()) * sizeof(Complex)));
  auto* next = static_cast<double*>(staging.memory.get());
  for (size_t i = 0; i < lengths.size() && next != nullptr; next += 2 * lengths[i++])
    staging.copies.push_back({next, field.coefficients[i]});
  steps_.FillLists(sum, field.entries, AsComplex(staging.memory));
}

void Workspace::Return(const Scratch& memory, std::span<double> on_host) {
  outputs_.push_back({memory, {{static_cast<double*>(memory.get()), on_host}}});
}

absl::Status Workspace::Finish() {
  for (const Staging& output : outputs_) steps_.Download(output.copies);
  return steps_.Wait();
}

void Add(WaveSum& sum, const Workspace::Coefficients& term, int derivative, double scale) {
  WaveSource& source = sum.sources.at(sum.num_sources++) = term.source;
  source.derivative = derivative;
  source.scale *= scale;
}

absl::Status RunTransform(const Transform& transform, Steps& steps) {
  Workspace workspace(steps);
  const auto& [inputs, outputs, reciprocal] = transform;

  if (const std::set<Int3> sizes = SizesOfRealFields(transform); sizes.size() > 1)
    steps.ExpectFfts(sizes);

  // A lone real input needs no FFT on its way to an output on the same grid.
  Workspace::Grid lone = {};
  if (inputs.size() == 1 && IsPlain(inputs[0])) lone = workspace.Fold(inputs[0].field);

  WaveSum sum = {.differentiation = {reciprocal}};
  std::vector<Workspace::Coefficients> terms;
  for (const Term& output : outputs) {
    if (IsPlain(output) && output.field.size == lone.size) {
      workspace.Spread(lone, output.field);
      continue;
    }
    for (const Term& input : std::span(inputs).subspan(terms.size())) {
      terms.push_back(lone.size != Int3() ? workspace.Forward(lone) : workspace.Read(input.field));
      Add(sum, terms.back(), input.derivative, input.scale);
    }
    sum.size = output.field.size;
    sum.derivative = output.derivative;
    sum.scale = output.scale;
    workspace.Write(sum, output.field);
  }
  return workspace.Finish();
}

}  // namespace rankmux::pw
