// The seam for grid work. It lies below grid_create_task_list, in place of CP2K's CPU back end. So
// `VALIDATE T` checks rankmux, and another `BACKEND` bypasses it.

#ifndef RANKMUX_CLIENT_CP2K_GRID_SEAM_H_
#define RANKMUX_CLIENT_CP2K_GRID_SEAM_H_

#include "client/cp2k/grid/abi.h"
#include "client/cp2k/hooks.h"

namespace rankmux::cp2k {

namespace original {
inline constexpr Routine<SetConfig> set_config(Symbol::grid_library_set_config);
inline constexpr Routine<CreateBuffer> create_buffer(Symbol::offload_create_buffer);
inline constexpr Routine<FreeBuffer> free_buffer(Symbol::offload_free_buffer);
inline constexpr Routine<CreateList> create_list(Symbol::grid_cpu_create_task_list);
inline constexpr Routine<FreeList> free_list(Symbol::grid_cpu_free_task_list);
inline constexpr Routine<Collocate> collocate(Symbol::grid_cpu_collocate_task_list);
inline constexpr Routine<Integrate> integrate(Symbol::grid_cpu_integrate_task_list);
}  // namespace original

// What takes their place. CP2K calls them from one thread at a time. They pass on the buffers and
// lists that they did not make, since CP2K's functions also call each other.
CreateBuffer CreateSharedBuffer;
FreeBuffer FreeSharedBuffer;
CreateList CreateServedList;
FreeList FreeServedList;
Collocate CollocateServedList;
Integrate IntegrateServedList;

// From now on CP2K repeats the first call of each sort. If a result differs, CP2K does all later
// grid work itself.
void CheckFirstGridCalls();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_SEAM_H_
