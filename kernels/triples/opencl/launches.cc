// The launches of ../gpu/plane.h.

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/triples/gpu/plane.h"
#include "kernels/triples/opencl/triples_source.h"

namespace rankmux::triples::gpu {
namespace {

const Program::Fields kFields = {
#include "kernels/triples/opencl/fields.inc"
};

Program program(kTriplesSource,
                {RANKMUX_CONSTANT(kLine), RANKMUX_CONSTANT(kMaxTileRows),
                 RANKMUX_CONSTANT(kTileColumns), RANKMUX_CONSTANT(kHolesPerPartial)},
                kFields);

}  // namespace

void LaunchProducts(Stream& stream, const Plane& plane) {
  const Layout& layout = plane.layout;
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

void LaunchEnergies(Stream& stream, const Plane& plane) {
  const Blocks blocks = {plane.box.spans[kC].size() * plane.partials_per_tuple,
                         plane.box.spans[kB].size()};
  program.Launch(stream, "SumEnergies", blocks, plane);
}

}  // namespace rankmux::triples::gpu
