// MPI ranks divide grid work, block products and triples, and have it all in flight at once.
//
//   mpicxx -std=c++20 mini_app.cc $(pkg-config --cflags --libs rankmux)
//   rankmux run -- mpirun -n 4 ./a.out

#include <mpi.h>
#include <rankmux/client.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

namespace {

constexpr int kAtoms = 4, kEdge = 64, kPoints = kEdge * kEdge * kEdge, kBlocks = 4;
constexpr double kStep = 0.25, kVolume = kStep * kStep * kStep;

// A row of atoms with one s function each. This rank takes the squares of some of them.
rankmux::TaskList MakeTaskList(const rankmux::Client& client, int rank, int ranks) {
  const rankmux_level level = {.npts_global = {kEdge, kEdge, kEdge},
                               .npts_local = {kEdge, kEdge, kEdge},
                               .dh = {{kStep, 0, 0}, {0, kStep, 0}, {0, 0, kStep}},
                               .dh_inv = {{1 / kStep, 0, 0}, {0, 1 / kStep, 0}, {0, 0, 1 / kStep}}};
  const rankmux_set s_function = {.npgf = 1, .nsgf = 1};
  const double coefficient = 1, exponent = 0.5;
  const rankmux_basis basis = {1, 1, 1, 1, &s_function, &coefficient, &exponent};

  const double positions[kAtoms][3] = {{5, 8, 8}, {7, 8, 8}, {9, 8, 8}, {11, 8, 8}};
  const int32_t kinds[kAtoms] = {};
  const int64_t offsets[kAtoms] = {0, 1, 2, 3};
  std::vector<rankmux_task> tasks;
  for (int i = rank; i < kAtoms; i += ranks) {
    tasks.push_back({.iatom = i, .jatom = i, .block = i, .radius = 6});
  }
  return client.CreateTaskList({.orthorhombic = 1,
                                .nlevels = 1,
                                .nkinds = 1,
                                .natoms = kAtoms,
                                .nblocks = kAtoms,
                                .ntasks = tasks.size(),
                                .levels = &level,
                                .kinds = &basis,
                                .atom_positions = positions[0],
                                .atom_kinds = kinds,
                                .block_offsets = offsets,
                                .tasks = tasks.data()});
}

// Each rank has its own tensors here. triples_mpi.c shows how to share them.
rankmux::Tensors MakeTensors(const rankmux::Client& client) {
  constexpr int kNo = 2, kNv = 3;
  const std::vector<double> even(kNv * kNv * kNo * kNo, 0.5);
  std::vector<double> wavy(kNv * kNv * kNv * kNo);
  for (size_t i = 0; i < wavy.size(); ++i) wavy[i] = std::sin(i + 1);

  rankmux::Tensors tensors = client.CreateTensors({.no = kNo, .nv = kNv});
  tensors.Write(RANKMUX_EI, std::array{-2.0, -1.0});
  tensors.Write(RANKMUX_EA, std::array{1.0, 2.0, 3.0});
  tensors.Write(RANKMUX_TPH, std::span(wavy).first(kNv * kNo));
  tensors.Write(RANKMUX_TPPHH, even);
  tensors.Write(RANKMUX_VPPHH, even);
  tensors.Write(RANKMUX_VHHHP, std::span(wavy).first(kNo * kNo * kNo * kNv));
  tensors.Write(RANKMUX_VPPPH, wavy);
  tensors.Seal();
  return tensors;
}

void Run(int rank, int ranks) {
  const auto report = [&](const char* name, std::span<const double> values, double scale = 1) {
    double part = scale * std::reduce(values.begin(), values.end()), total = 0;
    MPI_Reduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) std::printf("%s %.10f\n", name, total);
  };
  const auto client = rankmux::Client::Connect();

  // Products of 2 x 2 blocks, and triples, run behind the grid work.
  std::array<double, 4 * kBlocks> values = {};
  std::iota(values.begin(), values.end(), 1);
  std::vector<rankmux_multiply_task> tasks;
  for (int i = rank; i < kBlocks; i += ranks) {
    tasks.push_back({.m = 2, .n = 2, .k = 2, .offset_a = 4 * i, .offset_b = 4 * i});
  }
  const rankmux::Array pack = client.CreatePack(values), c = client.CreateArray(4);
  rankmux::Request products = c.MultiplyAsync(1, pack, pack, tasks);

  const rankmux::Tensors tensors = MakeTensors(client);
  rankmux_triples_result result = {};
  rankmux::Request triples = tensors.TriplesAsync(
      {.part = static_cast<uint64_t>(rank), .parts = static_cast<uint64_t>(ranks)}, result);

  const rankmux::TaskList list = MakeTaskList(client, rank, ranks);
  const rankmux::Buffer grid = client.Allocate(kPoints);
  std::array<double, kAtoms> pab = {1, 1, 1, 1}, hab = {};
  list.Collocate({.pab = pab, .grids = {grid}});
  report("charge", grid, kVolume);
  MPI_Allreduce(MPI_IN_PLACE, grid.data(), kPoints, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  rankmux::Request integrals = list.IntegrateAsync({.grids = {grid}, .hab = hab});

  std::array<double, 4> block = {};
  products.Wait();
  c.Read(block);
  triples.Wait();
  integrals.Wait();
  report("overlap", hab, kVolume);
  report("product", block);
  report("triples", {&result.energy, 1});
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    Run(rank, ranks);
  } catch (const rankmux::Error& error) {
    std::fprintf(stderr, "mini_app: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
