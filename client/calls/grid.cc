// The C functions for grid work. They only encode: the daemon validates.

#include "client/calls/grid.h"

#include <algorithm>
#include <span>
#include <string>

#include "client/core/connection.h"
#include "client/core/request.h"
#include "proto/wire.h"

namespace rankmux::client {

template <>
constexpr size_t kFirstSize<rankmux_task_list_desc> = 104;
template <>
constexpr size_t kFirstSize<rankmux_collocate_desc> = 56;
template <>
constexpr size_t kFirstSize<rankmux_integrate_desc> = 104;

namespace {

static_assert(sizeof(rankmux_task) == wire::kTaskBytes && sizeof(rankmux_set) == wire::kSetBytes);

// Checks an array whose elements each become part of the message: levels, kinds or grids.
template <class T>
std::span<const T> Items(const char* field, const T* items, size_t count) {
  constexpr size_t kFarTooMany = 4096;
  if (count >= kFarTooMany) {
    throw Error(RANKMUX_INVALID_ARGUMENT,
                std::string(field) + " has " + std::to_string(count) + " elements, far too many");
  }
  return {count > 0 ? &NotNull(field, items) : nullptr, count};
}

size_t Count(const char* field, int32_t value) {
  if (value >= 0) return value;
  throw Error(RANKMUX_INVALID_ARGUMENT,
              std::string(field) + " is " + std::to_string(value) + ", below 0");
}

void Encode(const rankmux_level& level, rankmux_v1_Level* out, upb_Arena* arena) {
  const auto vector = [&](const int32_t (&values)[3], auto resize) {
    std::ranges::copy(values, Allocated(resize(out, 3, arena)));
  };
  const auto matrix = [&](const double (&rows)[3][3], auto resize) {
    double* next = Allocated(resize(out, 9, arena));
    for (const auto& row : rows) next = std::ranges::copy(row, next).out;
  };
  vector(level.npts_global, rankmux_v1_Level_resize_npts_global);
  vector(level.npts_local, rankmux_v1_Level_resize_npts_local);
  vector(level.shift_local, rankmux_v1_Level_resize_shift_local);
  vector(level.border_width, rankmux_v1_Level_resize_border_width);
  matrix(level.dh, rankmux_v1_Level_resize_dh);
  matrix(level.dh_inv, rankmux_v1_Level_resize_dh_inv);
}

void Encode(const rankmux_basis& basis, rankmux_v1_Basis* out, rankmux_request& request) {
  upb_Arena* arena = request.message().arena.get();
  const size_t nset = Count("nset", basis.nset);
  rankmux_v1_Basis_set_nsgf(out, basis.nsgf);
  rankmux_v1_Basis_set_maxco(out, basis.maxco);
  rankmux_v1_Basis_set_maxpgf(out, basis.maxpgf);
  request.Input("sets", basis.sets, nset, rankmux_v1_Basis_mutable_sets(out, arena));
  request.Input("sphi", basis.sphi, Count("nsgf", basis.nsgf) * Count("maxco", basis.maxco),
                rankmux_v1_Basis_mutable_sphi(out, arena));
  request.Input("zet", basis.zet, nset * Count("maxpgf", basis.maxpgf),
                rankmux_v1_Basis_mutable_zet(out, arena));
}

void Encode(const rankmux_task_list_desc& desc, rankmux_request& request) {
  upb_Arena* arena = request.message().arena.get();
  auto* out = request.message().As(rankmux_v1_Request_mutable_create_task_list);
  rankmux_v1_CreateTaskList_set_orthorhombic(out, desc.orthorhombic != 0);
  for (const rankmux_level& level : Items("levels", desc.levels, desc.nlevels)) {
    Encode(level, Allocated(rankmux_v1_CreateTaskList_add_levels(out, arena)), arena);
  }
  for (const rankmux_basis& basis : Items("kinds", desc.kinds, desc.nkinds)) {
    Encode(basis, Allocated(rankmux_v1_CreateTaskList_add_kinds(out, arena)), request);
  }
  request.Input("atom_kinds", desc.atom_kinds, desc.natoms,
                rankmux_v1_CreateTaskList_mutable_atom_kinds(out, arena));
  request.Input("atom_positions", desc.atom_positions, 3 * desc.natoms,
                rankmux_v1_CreateTaskList_mutable_atom_positions(out, arena));
  request.Input("block_offsets", desc.block_offsets, desc.nblocks,
                rankmux_v1_CreateTaskList_mutable_block_offsets(out, arena));
  request.Input("tasks", desc.tasks, desc.ntasks,
                rankmux_v1_CreateTaskList_mutable_tasks(out, arena));
}

void Encode(const rankmux_collocate_desc& desc, rankmux_request& request) {
  upb_Arena* arena = request.message().arena.get();
  auto* out = request.message().As(rankmux_v1_Request_mutable_collocate);
  rankmux_v1_Collocate_set_task_list(out, desc.list);
  rankmux_v1_Collocate_set_func(out, desc.func);
  request.Input("pab", desc.pab.data, desc.pab.length,
                rankmux_v1_Collocate_mutable_pab(out, arena));
  for (const rankmux_output& grid : Items("grids", desc.grids, desc.nlevels)) {
    request.Output("grids", grid, rankmux_v1_Collocate_add_grids(out, arena));
  }
}

void Encode(const rankmux_integrate_desc& desc, rankmux_request& request) {
  upb_Arena* arena = request.message().arena.get();
  auto* out = request.message().As(rankmux_v1_Request_mutable_integrate);
  rankmux_v1_Integrate_set_task_list(out, desc.list);
  rankmux_v1_Integrate_set_compute_tau(out, desc.compute_tau != 0);
  for (const rankmux_input& grid : Items("grids", desc.grids, desc.nlevels)) {
    request.Input("grids", grid.data, grid.length, rankmux_v1_Integrate_add_grids(out, arena));
  }
  request.Output("hab", desc.hab, rankmux_v1_Integrate_mutable_hab(out, arena));
  if (desc.forces.data != nullptr) {
    request.Output("forces", desc.forces, rankmux_v1_Integrate_mutable_forces(out, arena));
  }
  if (desc.virial.data != nullptr) {
    request.Output("virial", desc.virial, rankmux_v1_Integrate_mutable_virial(out, arena));
  }
  if (desc.forces.data != nullptr || desc.virial.data != nullptr) {
    request.Input("pab", desc.pab.data, desc.pab.length,
                  rankmux_v1_Integrate_mutable_pab(out, arena));
  }
}

constexpr auto kEncode = [](const auto& desc, rankmux_request& request) { Encode(desc, request); };

}  // namespace

void CollocateInto(rankmux_client* client, const rankmux_collocate_desc& desc,
                   rankmux_array grids) {
  Call(client, rankmux_v1_Request_mutable_collocate, [&](rankmux_request& request, auto* out) {
    Encode(desc, request);
    rankmux_v1_Collocate_set_grid_array(out, grids);
  });
}

void IntegrateFrom(rankmux_client* client, const rankmux_integrate_desc& desc,
                   rankmux_array grids) {
  Call(client, rankmux_v1_Request_mutable_integrate, [&](rankmux_request& request, auto* out) {
    Encode(desc, request);
    rankmux_v1_Integrate_set_grid_array(out, grids);
  });
}

}  // namespace rankmux::client

using rankmux::client::Guarded;
using rankmux::client::kEncode;
using rankmux::client::NotNull;
using rankmux::client::Recovery;
using rankmux::client::Submit;
using rankmux::client::SubmitInto;

rankmux_status rankmux_task_list_create(rankmux_client* client, const rankmux_task_list_desc* desc,
                                        rankmux_task_list* list) {
  return Guarded([&] {
    NotNull("list", list) = 0;
    *list =
        rankmux_request::WaitForHandle(Submit(client, desc, kEncode), Recovery::kRemadeFromCopy);
  });
}

rankmux_status rankmux_task_list_free(rankmux_client* client, rankmux_task_list list) {
  return Guarded([&] {
    if (list != 0) NotNull("client", client).session.Release(list);
  });
}

rankmux_status rankmux_collocate(rankmux_client* client, const rankmux_collocate_desc* desc) {
  return Guarded([&] { Submit(client, desc, kEncode)->Wait(); });
}

rankmux_status rankmux_integrate(rankmux_client* client, const rankmux_integrate_desc* desc) {
  return Guarded([&] { Submit(client, desc, kEncode)->Wait(); });
}

rankmux_status rankmux_collocate_async(rankmux_client* client, const rankmux_collocate_desc* desc,
                                       rankmux_request** request) {
  return SubmitInto(client, desc, kEncode, request);
}

rankmux_status rankmux_integrate_async(rankmux_client* client, const rankmux_integrate_desc* desc,
                                       rankmux_request** request) {
  return SubmitInto(client, desc, kEncode, request);
}
