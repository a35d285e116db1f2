// Single FFTs, and the derivatives of those functionals that stay with CP2K.

#include <utility>

#include "client/cp2k/pw/seam.h"
#include "client/cp2k/pw/transform.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k::pw {
namespace {

template <class From, class To, class Original>
void ServeFft(Seam seam, const From* from, To* to, const Logical* debug, Original original) {
  const auto run_original = [&] { original(from, to, debug); };
  const std::optional<Grid> grid = Grid::Of(from->grid);
  if (!grid || (debug != nullptr && *debug != 0)) return Decline(Kind::kPw, run_original);
  Operation operation = TransformOf(seam, *grid, {{Part::Of(*from, *grid)}},
                                    {{Part::Of(*to, *grid)}}, /*ffts=*/1.5, /*grids=*/3);
  operation.run_original = run_original;
  Perform(std::move(operation));
}

}  // namespace

void ServeForward(const RealArray* from, ComplexArray* to, const Logical* debug) {
  ServeFft(Seam::kForward, from, to, debug, original::forward);
}

void ServeBackward(const ComplexArray* from, RealArray* to, const Logical* debug) {
  ServeFft(Seam::kBackward, from, to, debug, original::backward);
}

void ServeGradient(const RealArray* field, ComplexArray* waves, ComplexArray* scratch,
                   std::array<RealArray, 3>* gradient, const int* method) {
  const auto run_original = [&] { original::gradient(field, waves, scratch, gradient, method); };
  const std::optional<Grid> grid = Grid::Of((*gradient)[0].grid);
  if (!grid || *method != kExactDerivative) return Decline(Kind::kPw, run_original);

  const bool has_waves = waves->grid != nullptr;
  std::vector<Term> components;
  components.reserve(3);
  for (int k = 0; k < 3; ++k) components.push_back({Part::Of((*gradient)[k], *grid), k});
  Operation operation = TransformOf(
      Seam::kGradient, *grid, {{has_waves ? Part::Of(*waves, *grid) : Part::Of(*field, *grid)}},
      std::move(components), /*ffts=*/5, /*grids=*/5);
  operation.configuration = has_waves ? "of waves" : "of values";
  operation.run_original = run_original;
  Perform(std::move(operation));
}

// CP2K adds the divergence to `sum`, and leaves it in the first component.
void ServeDivergence(const int* method, std::array<RealArray, 3>* vector, ComplexArray* scratch,
                     ComplexArray* more_scratch, RealArray* sum) {
  const auto run_original = [&] {
    original::divergence(method, vector, scratch, more_scratch, sum);
  };
  const std::optional<Grid> grid = Grid::Of(sum->grid);
  if (!grid || *method != kExactDerivative || more_scratch->grid != sum->grid)
    return Decline(Kind::kPw, run_original);

  std::vector<Term> components;
  components.reserve(3);
  for (int k = 0; k < 3; ++k) components.push_back({Part::Of((*vector)[k], *grid), k});
  Part first = components[0].part;
  const Part total = Part::Of(*sum, *grid);
  first.is_valid &= total.is_valid && total.extent == first.extent;
  Operation operation = TransformOf(Seam::kDivergence, *grid, std::move(components), {{first}},
                                    /*ffts=*/6, /*grids=*/4);
  operation.run_original = run_original;
  operation.deliver = [&](const Results& results) {
    const std::span<const double> divergence = results.outputs[0];
    ForEachPiece(divergence.size(), divergence.size_bytes(), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) total.values[i] += first.values[i] = divergence[i];
    });
  };
  Perform(std::move(operation));
}

}  // namespace rankmux::cp2k::pw
