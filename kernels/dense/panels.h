// A large product in panels of c's columns, so that a device can compute one while the
// next comes in and the last goes out. Solves are slower that way.

#ifndef RANKMUX_KERNELS_DENSE_PANELS_H_
#define RANKMUX_KERNELS_DENSE_PANELS_H_

#include "absl/status/statusor.h"
#include "kernels/dense/engine.h"
#include "kernels/dense/steps.h"

namespace rankmux::dense {

// Whether the call is a large product, whose c is general.
bool SuitsPanels(const Call& call);

// Engine::Run for such a call. `steps` may overlap its copies with its other steps: no upload
// overwrites what an earlier step uses, no step overwrites what a download reads, and all memory
// that copies touch is allocated before the first of them. That takes up to twice the matrices'
// size.
absl::StatusOr<Outcome> RunInPanels(const Call& call, Steps& steps);

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_PANELS_H_
