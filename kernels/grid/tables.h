// What the kernels look up about a task list. The pointers lead to host or to device memory.

#ifndef RANKMUX_KERNELS_GRID_TABLES_H_
#define RANKMUX_KERNELS_GRID_TABLES_H_

#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/grid/cartesian.h"
#include "kernels/grid/footprint.h"
#include "kernels/grid/lattice.h"
#include "kernels/grid/problem.h"

namespace rankmux::grid {

// The Cartesian functions of a primitive: those of degree min to max.
struct Momenta {
  static constexpr int kNumIds = NumPlanar(kMaxL);

  int32_t min = 0;
  int32_t max = 0;

  constexpr int first() const { return NumCartesians(min - 1); }
  constexpr int size() const { return NumCartesians(max) - first(); }
  constexpr int id() const { return NumPlanar(max - 1) + min; }
};

// The angular momenta of a task's two primitives. Tasks of one shape take the same steps through
// the basis transforms.
struct Shape {
  static constexpr int kNumIds = Momenta::kNumIds * Momenta::kNumIds;

  Momenta a, b;

  constexpr int degree() const { return a.max + b.max; }
  constexpr int size() const { return a.size() * b.size(); }
  constexpr int id() const { return a.id() * Momenta::kNumIds + b.id(); }
};

// A nonzero element of sphi. Rows have few of them, and most have one, so each row is a linked list
// whose head lies at the row's own index in Tables::weights. The head of an empty row has value
// zero.
struct alignas(16) Weight {
  double value = 0;
  int32_t index = 0;
  int32_t next = 0;  // Zero at the end.
};

// One exponent of a set, with its part of sphi by rows and by columns.
struct Primitive {
  double zet;
  Momenta momenta;
  int32_t first_sgf, nsgf;
  int32_t atom_nsgf;
  int32_t by_cartesian;  // Into weights: a row for each Cartesian, indexing the atom's functions.
  int32_t by_function;   // Into weights: a row for each function, indexing the Cartesians.
};

// A block of pab and hab that tasks refer to. The functions of its first atom run fastest.
struct Block {
  int64_t offset = 0;
  std::array<int32_t, 2> atoms = {};  // In rising order.
  std::array<int32_t, 2> nsgf = {};
  int32_t first_task = 0;  // Where its tasks start when all are sorted by block.
  int32_t num_tasks = 0;

  constexpr int size() const { return nsgf[0] * nsgf[1]; }
};

// A large pab or hab is cut into two parts, so that one can cross the bus while the tasks of the
// other are swept. The core is the shortest range of the matrix whose blocks have a fixed fraction
// of the tasks. It is short because the device is idle during its transfer, which comes first in
// collocate and last in integrate. A small matrix has no core.
enum Part : uint8_t { kCore, kRest };
inline constexpr int kNumParts = 2;

// The offsets [begin, end) of pab or hab.
struct Stretch {
  int64_t begin = 0, end = 0;
};

// The tasks of one part and one shape form a group.
inline constexpr int kNumGroupIds = kNumParts * Shape::kNumIds;
constexpr int GroupId(Part part, const Shape& shape) { return part * Shape::kNumIds + shape.id(); }

// A task as the basis transforms see it.
struct Pair {
  Vec3 from_a, from_b;  // Lead from each function's centre to that of the product.
  double za, zb;
  double overlap;  // exp(-za zb / (za + zb) rab^2)
  int64_t block_offset;
  int32_t a, b;  // Into primitives.
  uint8_t level;
  uint8_t weight;  // 1 if the atoms are equal, else 2: the block stands for both triangles.
  bool swapped;    // Whether iatom is the block's second atom.
};

// Where the matrix of one degree starts in a level's grid_monomials.
constexpr int FirstMonomial(int degree) {
  int first = 0;
  for (int l = 0; l < degree; ++l) first += NumPlanar(l) * NumPlanar(l);
  return first;
}

struct Tables {
  static constexpr int kStencilsPerLevel = kMaxRadiusSteps + 2;

  bool orthorhombic;
  int32_t monomials_per_level;
  Stretch core_offsets;  // A block that starts in this range belongs to the core.
  const Lattice* lattices;
  const Vec3* atom_positions;
  const int32_t* first_set;        // By atom, into first_primitive.
  const int32_t* first_primitive;  // By set, into primitives.
  const Primitive* primitives;
  const Weight* weights;
  const Block* blocks;
  const int32_t* first_atom_block;  // By atom, into atom_blocks.
  const int32_t* atom_blocks;       // 2 * block, plus 1 if the atom is the block's second.
  const int32_t* first_stencil;     // By level and radius in steps, into stencils.
  const int16_t* stencils;

  // For skewed cells, by level and degree: the square matrix whose row c expands Cartesian
  // monomial c in monomials of the grid coordinates.
  const double* grid_monomials;

  RANKMUX_HOST_DEVICE int PrimitiveIndex(int atom, int set, int pgf) const {
    return first_primitive[first_set[atom] + set] + pgf;
  }
  RANKMUX_HOST_DEVICE int IndexOfA(const Task& task) const {
    return PrimitiveIndex(task.iatom, task.iset, task.ipgf);
  }
  RANKMUX_HOST_DEVICE int IndexOfB(const Task& task) const {
    return PrimitiveIndex(task.jatom, task.jset, task.jpgf);
  }

  // The sum of matrix(i, j) times weight i of one row and weight j of another.
  template <class Matrix>
  RANKMUX_HOST_DEVICE double Contract(int row_a, int row_b, Matrix matrix) const {
    const Weight first_a = weights[row_a], first_b = weights[row_b];
    if (first_a.value == 0 || first_b.value == 0) return 0;
    double sum = 0;
    for (Weight a = first_a;; a = weights[a.next]) {
      double line = 0;
      for (Weight b = first_b;; b = weights[b.next]) {
        line = std::fma(b.value, matrix(a.index, b.index), line);
        if (b.next == 0) break;
      }
      sum = std::fma(a.value, line, sum);
      if (a.next == 0) break;
    }
    return sum;
  }

  RANKMUX_HOST_DEVICE Shape ShapeOf(const Task& task) const {
    return {primitives[IndexOfA(task)].momenta, primitives[IndexOfB(task)].momenta};
  }

  RANKMUX_HOST_DEVICE Part PartOf(const Block& block) const {
    return core_offsets.begin <= block.offset && block.offset < core_offsets.end ? kCore : kRest;
  }
  RANKMUX_HOST_DEVICE int GroupIdOf(const Task& task) const {
    return GroupId(PartOf(blocks[task.block]), ShapeOf(task));
  }

  RANKMUX_HOST_DEVICE bool FollowsSphereRule(const Task& task) const {
    return !orthorhombic || task.border_mask != 0;
  }

  RANKMUX_HOST_DEVICE int StencilIdOf(const Task& task) const {
    return task.level * kStencilsPerLevel + lattices[task.level].RadiusInSteps(task.radius);
  }

  RANKMUX_HOST_DEVICE Footprint FootprintOf(const Task& task) const {
    const Lattice& lattice = lattices[task.level];
    Footprint footprint = Place(task, atom_positions[task.iatom], primitives[IndexOfA(task)].zet,
                                primitives[IndexOfB(task)].zet, lattice, orthorhombic);
    footprint.degree = ShapeOf(task).degree();
    if (!footprint.outline.is_sphere())
      footprint.outline.stencil = first_stencil[StencilIdOf(task)];
    return footprint;
  }

  RANKMUX_HOST_DEVICE Pair PairOf(const Task& task) const {
    const int a = IndexOfA(task), b = IndexOfB(task);
    const double za = primitives[a].zet, zb = primitives[b].zet;
    const double fa = za / (za + zb), fb = zb / (za + zb);
    const Vec3& r = task.rab;
    return {.from_a = {fb * r[0], fb * r[1], fb * r[2]},
            .from_b = {-fa * r[0], -fa * r[1], -fa * r[2]},
            .za = za,
            .zb = zb,
            .overlap = std::exp(-za * fb * (r[0] * r[0] + r[1] * r[1] + r[2] * r[2])),
            .block_offset = blocks[task.block].offset,
            .a = a,
            .b = b,
            .level = static_cast<uint8_t>(task.level),
            .weight = static_cast<uint8_t>(task.iatom == task.jatom ? 1 : 2),
            .swapped = task.iatom > task.jatom};
  }
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_TABLES_H_
