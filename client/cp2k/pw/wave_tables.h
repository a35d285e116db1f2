// The tables of waves that this rank, as a leader, keeps in its daemon: those of the last few
// grids.

#ifndef RANKMUX_CLIENT_CP2K_PW_WAVE_TABLES_H_
#define RANKMUX_CLIENT_CP2K_PW_WAVE_TABLES_H_

#include <cstdint>
#include <span>

#include "client/core/group.h"
#include "client/cp2k/pw/grid.h"

namespace rankmux::cp2k::pw {

// The handle of the grid's table, or zero.
uint64_t FindWaveTable(const Grid& grid);

// Makes the grid's table, from the slots of each rank. Throws if that fails.
void SendWaveTable(const Grid& grid, const client::Group& group,
                   std::span<const client::Region> slots);

// For when the daemon may have lost them.
void ForgetWaveTables();

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_WAVE_TABLES_H_
