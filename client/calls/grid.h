#ifndef RANKMUX_CLIENT_CALLS_GRID_H_
#define RANKMUX_CLIENT_CALLS_GRID_H_

#include "rankmux/rankmux.h"

namespace rankmux::client {

// As rankmux_collocate and rankmux_integrate, for grids that lie end to end in an array and stay on
// the device. `desc.grids` must be empty. Failures are thrown.
void CollocateInto(rankmux_client* client, const rankmux_collocate_desc& desc, rankmux_array grids);
void IntegrateFrom(rankmux_client* client, const rankmux_integrate_desc& desc, rankmux_array grids);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CALLS_GRID_H_
