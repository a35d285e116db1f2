#ifndef RANKMUX_KERNELS_TRIPLES_REFERENCE_H_
#define RANKMUX_KERNELS_TRIPLES_REFERENCE_H_

#include <memory>

#include "kernels/triples/engine.h"

namespace rankmux::triples {

// The equations of docs/triples.md, term by term.
std::unique_ptr<Engine> NewReferenceEngine();

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_REFERENCE_H_
