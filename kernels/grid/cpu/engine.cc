#include "kernels/grid/cpu/engine.h"

#include <algorithm>
#include <array>
#include <new>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "kernels/grid/assembly.h"
#include "kernels/grid/cpu/plan.h"
#include "kernels/grid/cpu/sweep.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid::cpu {
namespace {

struct OneThread {
  template <class F>
  static void ForEach(int n, int m, F f) {
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < m; ++j) f(i, j);
    }
  }
};

// Uninitialised doubles, kept from call to call so that their pages are not faulted in again.
class Workspace {
 public:
  double* Reserve(int64_t size) {
    if (size >= capacity_) {
      capacity_ = 0;
      data_ = nullptr;
      data_ = hwy::AllocateAligned<double>(size + 1);
      if (data_ == nullptr) throw std::bad_alloc();
      capacity_ = size + 1;
    }
    return data_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<double[]> data_;
  int64_t capacity_ = 0;
};

// Room for one task's basis transform.
struct TransformScratch {
  std::array<double, size_t{NumCartesians(kMaxL)} * NumCartesians(kMaxL)> cab;
  std::array<double, NumCartesians(kMaxDegree)> cartesian, gridded;
  std::array<double, kMaxScratchPerTask> products;

  Run RunOf(const Tables& tables, const Pair& pair, int extra_degree) {
    const Shape shape = {tables.primitives[pair.a].momenta, tables.primitives[pair.b].momenta};
    return {shape,
            1,
            shape.degree() + extra_degree,
            &pair,
            cab.data(),
            cartesian.data(),
            gridded.data(),
            products.data()};
  }
};

// Calls f(values in the grid, values in the strips, their number) for all of one row of strips.
template <class T, class F>
void ForEachPiece(const Lattice& lattice, T* grid, const Strips& strips, int y, F f) {
  const Int3& n = lattice.npts_local;
  for (int z = 0; z < n[2]; ++z) {
    for (int strip = 0, x = 0; x < n[0]; ++strip, x += strips.width) {
      f(grid + (int64_t{z} * n[1] + y) * n[0] + x, strips.At(strip, y, z),
        std::min(strips.width, n[0] - x));
    }
  }
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(hwy::ThreadPool& pool) : pool_(pool), scratch_(pool.NumWorkers()) {}

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const TaskList& list) override {
    return std::make_shared<CpuPlan>(list, pool_);
  }
  absl::Status Run(std::span<const Work<CollocateCall>> batch) override { return RunEach(batch); }
  absl::Status Run(std::span<const Work<IntegrateCall>> batch) override { return RunEach(batch); }

 private:
  template <class Call>
  absl::Status RunEach(std::span<const Work<Call>> batch) {
    for (const auto& work : batch) {
      Compute(work.list, static_cast<const CpuPlan&>(work.plan), work.call);
    }
    return absl::OkStatus();
  }

  template <class F>
  void ParallelFor(size_t size, F f) {
    pool_.Run(0, size,
              [&](uint64_t i, size_t thread) { f(static_cast<int>(i), scratch_[thread]); });
  }

  void Compute(const TaskList& list, const CpuPlan& plan, const CollocateCall& call) {
    const Tables tables = list.tables();
    const Operator op = OperatorOf(call.func).value();

    std::vector<int64_t> first_coefficient = {0};
    for (const Footprint& footprint : plan.footprints) {
      first_coefficient.push_back(first_coefficient.back() +
                                  NumCartesians(footprint.degree + op.Degree()));
    }
    double* polynomials = task_values_.Reserve(first_coefficient.back());
    ParallelFor(list.num_tasks(), [&](int i, TransformScratch& scratch) {
      grid::Run run = scratch.RunOf(tables, plan.pairs[i], op.Degree());
      run.gridded = polynomials + first_coefficient[i];
      Transform<OneThread>(tables, run).ToPolynomials(op, call.pab.data());
    });

    double* copies = grid_values_.Reserve(plan.share_values);
    const auto copy_of = [&](const Share& share) {
      const Slab& slab = plan.slabs[share.slab];
      Strips copy(tables.lattices[slab.level], slab.rows);
      copy.data = copies + share.first_value;
      return copy;
    };
    ParallelFor(plan.shares.size(), [&](int s, TransformScratch&) {
      const Share& share = plan.shares[s];
      const Strips copy = copy_of(share);
      std::fill_n(copy.data, copy.size(), 0.0);
      for (int n = share.tasks.first; n <= share.tasks.last; ++n) {
        const int i = plan.slabs[share.slab].tasks[n];
        Collocate(tables, plan.footprints[i], plan.footprints[i].degree + op.Degree(),
                  polynomials + first_coefficient[i], copy);
      }
    });

    ParallelFor(plan.slabs.size(), [&](int index, TransformScratch&) {
      const Slab& slab = plan.slabs[index];
      const Lattice& lattice = tables.lattices[slab.level];
      const Int3& n = lattice.npts_local;
      double* grid = call.grids[slab.level].data();
      for (int y = slab.rows.first; y <= slab.rows.last; ++y) {
        for (int z = 0; z < n[2]; ++z)
          std::fill_n(grid + (int64_t{z} * n[1] + y) * n[0], n[0], 0.0);
        for (int s = slab.shares.first; s <= slab.shares.last; ++s) {
          ForEachPiece(lattice, grid, copy_of(plan.shares[s]), y,
                       [](double* sum, const double* part, int size) {
                         for (int x = 0; x < size; ++x) sum[x] += part[x];
                       });
        }
      }
    });
  }

  std::vector<Strips> Rearrange(const TaskList& list, const IntegrateCall& call) {
    std::vector<Strips> levels;
    int64_t size = 0;
    for (const Lattice& lattice : list.lattices()) {
      size += levels.emplace_back(lattice, Range{0, lattice.npts_local[1] - 1}).size();
    }
    double* next = grid_values_.Reserve(size);
    for (int level = 0; level < list.num_levels(); ++level) {
      Strips& strips = levels[level];
      strips.data = std::exchange(next, next + strips.size());
      ParallelFor(strips.rows.size(), [&](int y, TransformScratch&) {
        ForEachPiece(list.lattices()[level], call.grids[level].data(), strips, y,
                     [&](const double* from, double* to, int count) {
                       std::fill(std::copy_n(from, count, to), to + strips.width, 0.0);
                     });
      });
    }
    return levels;
  }

  void Compute(const TaskList& list, const CpuPlan& plan, const IntegrateCall& call) {
    const Tables tables = list.tables();
    const Operator op = OperatorOf(call.func()).value();
    const int gradient_degree = call.gradient_degree();
    const std::vector<Strips> levels = Rearrange(list, call);

    double* cab = task_values_.Reserve(plan.first_cab.back());
    std::vector<Gradient> by_task(gradient_degree > 0 ? list.num_tasks() : 0);
    ParallelFor(list.num_tasks(), [&](int i, TransformScratch& scratch) {
      grid::Run run = scratch.RunOf(tables, plan.pairs[i], op.Degree() + gradient_degree);
      run.cab = cab + plan.first_cab[i];
      Integrate(tables, plan.footprints[i], run.degree, run.gridded, levels[plan.pairs[i].level]);
      Transform<OneThread>(tables, run)
          .FromMoments(op, gradient_degree, call.pab.data(),
                       gradient_degree > 0 ? &by_task[i] : nullptr);
    });

    std::fill_n(call.hab.data(), list.matrix_length(), 0.0);
    std::vector<Gradient> by_block(gradient_degree > 0 ? list.blocks().size() : 0);
    ParallelFor(list.blocks().size(), [&](int b, TransformScratch&) {
      const Block& block = list.blocks()[b];
      for (const int i :
           std::span(plan.tasks_by_block).subspan(block.first_task, block.num_tasks)) {
        AddToBlock(tables, plan.pairs[i], cab + plan.first_cab[i], call.hab.data() + block.offset);
        for (int e = 0; e < kGradientElements && gradient_degree > 0; ++e) {
          ElementOf(by_block[b], e) += ElementOf(by_task[i], e);
        }
      }
    });

    for (int i = 0; i < 3 * list.num_atoms() && call.forces; ++i) {
      (*call.forces)[i] = ForceOn(tables, by_block.data(), i / 3, i % 3);
    }
    for (int ij = 0; ij < 9 && call.virial; ++ij) {
      double sum = 0;
      for (int atom = 0; atom < list.num_atoms(); ++atom) {
        sum += VirialOf(tables, by_block.data(), atom, ij);
      }
      (*call.virial)[ij] = sum;
    }
  }

  static void AddToBlock(const Tables& tables, const Pair& pair, const double* cab, double* block) {
    const Primitive& first = tables.primitives[pair.swapped ? pair.b : pair.a];
    const Primitive& second = tables.primitives[pair.swapped ? pair.a : pair.b];
    for (int j = second.first_sgf; j < second.first_sgf + second.nsgf; ++j) {
      for (int i = first.first_sgf; i < first.first_sgf + first.nsgf; ++i) {
        block[j * first.atom_nsgf + i] += HabElement(tables, pair, cab, i, j);
      }
    }
  }

  hwy::ThreadPool& pool_;
  std::vector<TransformScratch> scratch_;  // By thread.
  Workspace task_values_;
  Workspace grid_values_;
};

}  // namespace

std::unique_ptr<Engine> NewEngine(hwy::ThreadPool& pool) {
  return std::make_unique<CpuEngine>(pool);
}

}  // namespace rankmux::grid::cpu
