// The launches of ../gpu/device_box.h, for closed shells whose integrals are stored. They take one
// a at a time, and their products all add to the tuples' W.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/triples/gpu/device_box.h"
#include "kernels/triples/opencl/triples_source.h"

namespace rankmux::triples::gpu {
namespace {

struct Sizes {
  int no, width, sets, has_fock;
  int64_t row;
  int nv;
};

// The tuples of a DeviceBox that have one a.
struct Plane {
  Sizes layout;
  Box box;
  int a;
  Panels panels;
  double* w;  // [set][b][c][k][j][i]
  const double* ei;
  const Holes* holes;
  int num_holes, num_partials;
  double* partials;
};

const Program::Fields kFields = {
#include "kernels/triples/opencl/fields.inc"
};

Program program(kTriplesSource,
                {RANKMUX_CONSTANT(kLine), RANKMUX_CONSTANT(kMaxTileRows),
                 RANKMUX_CONSTANT(kTileColumns), RANKMUX_CONSTANT(kHolesAtOnce)},
                kFields);

void LaunchProducts(Stream& stream, const Plane& plane) {
  const Sizes& layout = plane.layout;
  const int tiles_down = DivideRoundingUp(layout.no * layout.no, kMaxTileRows);
  for (const int is_long : {0, 1}) {
    for (const Role fixed : {kB, kC}) {
      const int columns = layout.no * layout.width * plane.box.spans[fixed == kB ? kC : kB].size();
      const Blocks blocks = {tiles_down * DivideRoundingUp(columns, kTileColumns),
                             plane.box.spans[fixed].size() * layout.sets};
      program.Launch(stream, fixed == kB ? "MultiplyWithFixedB" : "MultiplyWithFixedC", blocks,
                     plane, is_long);
    }
  }
}

}  // namespace

bool HasAllKernels() { return false; }

int64_t ScratchPerPlace(const Layout& layout, const SpinCase& /*spin_case*/) {
  return int64_t{layout.sets} * layout.no[0] * layout.no[0] * layout.no[0] * layout.width;
}

void LaunchTuples(Stream& stream, const DeviceBox& work) {
  const Layout& at = work.layout;
  Plane plane = {.layout = {at.no[0], at.width, at.sets, at.has_fock ? 1 : 0, at.row(0), at.nv[0]},
                 .box = work.box,
                 .panels = work.panels,
                 .w = work.scratch,
                 .ei = work.ei,
                 .holes = work.holes,
                 .num_holes = work.num_holes,
                 .num_partials = work.num_partials,
                 .partials = work.partials};
  for (plane.a = work.box.spans[kA].begin; plane.a < work.box.spans[kA].end; ++plane.a) {
    LaunchProducts(stream, plane);
    program.Launch(stream, "SumEnergies", {work.num_partials}, plane);
  }
}

void LaunchFitting(Stream& stream, const FittedPanel& /*panel*/) {
  stream.Fail(absl::UnimplementedError("OpenCL has no kernels for factors"));
}

}  // namespace rankmux::triples::gpu
