#include "client/cp2k/pw/wave_tables.h"

#include <algorithm>
#include <list>

namespace rankmux::cp2k::pw {
namespace {

// A changed cell gives a grid other steps, or another id.
struct Table {
  Table(const Grid& grid, rankmux_client& client, uint64_t made)
      : id(grid.id), steps(grid.steps), handle(client, made) {}

  int id;
  Mat3 steps;
  client::ScopedHandle handle;
};

// The one that was last used is first. Never destroyed, as its client is not.
std::list<Table>& Tables() {
  static auto* tables = new std::list<Table>();
  return *tables;
}

}  // namespace

uint64_t FindWaveTable(const Grid& grid) {
  std::list<Table>& tables = Tables();
  const auto found = std::ranges::find_if(
      tables, [&](const Table& table) { return table.id == grid.id && table.steps == grid.steps; });
  if (found == tables.end()) return 0;
  tables.splice(tables.begin(), tables, found);
  return found->handle.get();
}

void SendWaveTable(const Grid& grid, const client::Group& group,
                   std::span<const client::Region> slots) {
  constexpr size_t kMostTables = 8;
  client::Message message;
  upb_Arena* arena = message.arena.get();
  auto* out = message.As(rankmux_v1_Request_mutable_create_waves);
  std::ranges::copy(grid.npts,
                    client::Allocated(rankmux_v1_CreateWaves_resize_npts(out, 3, arena)));
  for (const client::Region& list : slots)
    client::EncodeRegion(list, rankmux_v1_CreateWaves_add_slots(out, arena));
  if (Tables().size() == kMostTables) Tables().pop_back();
  Tables().emplace_front(grid, group.client(), group.Create(message));
}

void ForgetWaveTables() { Tables().clear(); }

}  // namespace rankmux::cp2k::pw
