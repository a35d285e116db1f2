// The grid engine of the CPU.
//
// Collocate turns pab into a polynomial for each task. A thread then sweeps one SlabPart at a time
// into a private copy of its slab, and the copies are added to the grids in a fixed order.
//
// Integrate rearranges the grids into Strips. A thread then computes the moments of one task at a
// time, and after the basis transforms one thread sums each block of hab.

#include "kernels/grid/engine.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>
#include <vector>

#include "hwy/aligned_allocator.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/grid/assembly.h"
#include "kernels/grid/cpu/plan.h"
#include "kernels/grid/cpu/sweep.h"
#include "kernels/grid/cpu/transforms.h"

namespace rankmux::grid::cpu {
namespace {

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

// Calls f(values in the grid, values in the strips, their number) for all strips at one y.
template <class T, class F>
void ForEachPiece(const Lattice& lattice, T* grid, const Strips& strips, int y, F f) {
  const Int3& n = lattice.npts_local;
  for (int64_t z = 0; z < n[2]; ++z) {
    for (int strip = strips.strips.first; strip <= strips.strips.last; ++strip) {
      const int x = strip * strips.width;
      f(grid + (z * n[1] + y) * n[0] + x, strips.At(strip) + y * strips.row_size + z * strips.width,
        std::min(strips.width, n[0] - x));
    }
  }
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context)
      : pool_(context.pool), heartbeat_(context.heartbeat) {}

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
    pool_.Run(0, size, [&](uint64_t i, size_t /*thread*/) {
      f(static_cast<int>(i));
      heartbeat_.Beat();
    });
  }

  void Compute(const TaskList& list, const CpuPlan& plan, const CollocateCall& call) {
    const Tables tables = list.tables();
    const Quantity quantity = {OperatorOf(call.func).value()};
    const int extra_degree = quantity.extra_degree();
    const TaskArrays arrays = {task_values_.Reserve(plan.order.coefficients_size[extra_degree])};
    ParallelFor(plan.order.runs.size(), [&](int r) {
      ToPolynomials(tables, quantity, plan.by_shape().RunOf(plan.order.runs[r], quantity, arrays),
                    call.pab.data());
    });

    double* copies = grid_values_.Reserve(plan.part_values);
    const auto copy_of = [&](const SlabPart& part) {
      const Slab& slab = plan.slabs[part.slab];
      Strips copy(tables.lattices[slab.level], slab.xs);
      copy.data = copies + part.first_value;
      return copy;
    };
    ParallelFor(plan.parts.size(), [&](int s) {
      const SlabPart& part = plan.parts[s];
      const Strips copy = copy_of(part);
      std::fill_n(copy.data, copy.size(), 0.0);
      for (int n = part.tasks.first; n <= part.tasks.last; ++n) {
        heartbeat_.Beat();
        const int i = plan.slabs[part.slab].tasks[n];
        const Footprint footprint = tables.FootprintOf(list.problem().tasks[i]);
        Collocate(tables, footprint, footprint.degree + extra_degree,
                  arrays.gridded + plan.by_shape().FirstCoefficient(plan.slots[i], extra_degree),
                  copy);
      }
    });

    for (int level = 0; level < list.num_levels(); ++level) {
      const Lattice& lattice = tables.lattices[level];
      const Int3& n = lattice.npts_local;
      double* grid = call.grids[level].data();
      ParallelFor(n[1], [&](int y) {
        for (int64_t z = 0; z < n[2]; ++z) std::fill_n(grid + (z * n[1] + y) * n[0], n[0], 0.0);
        for (const SlabPart& part : plan.parts) {
          if (plan.slabs[part.slab].level != level) continue;
          ForEachPiece(lattice, grid, copy_of(part), y,
                       [](double* sum, const double* part, int size) {
                         for (int x = 0; x < size; ++x) sum[x] += part[x];
                       });
        }
      });
    }
  }

  std::vector<Strips> Rearrange(const TaskList& list, const IntegrateCall& call) {
    std::vector<Strips> levels;
    int64_t size = 0;
    for (const Lattice& lattice : list.lattices()) {
      size += levels.emplace_back(lattice, Range{0, lattice.npts_local[0] - 1}).size();
    }
    double* next = grid_values_.Reserve(size);
    for (int level = 0; level < list.num_levels(); ++level) {
      const Lattice& lattice = list.lattices()[level];
      Strips& strips = levels[level];
      strips.data = std::exchange(next, next + strips.size());
      ParallelFor(lattice.npts_local[1], [&](int y) {
        ForEachPiece(lattice, call.grids[level].data(), strips, y,
                     [&](const double* from, double* to, int count) {
                       for (int x = 0; x < strips.width; ++x) to[x] = x < count ? from[x] : 0;
                     });
      });
    }
    return levels;
  }

  void Compute(const TaskList& list, const CpuPlan& plan, const IntegrateCall& call) {
    const Tables tables = list.tables();
    const ByShape by_shape = plan.by_shape();
    const int gradient_degree = call.gradient_degree();
    const Quantity quantity = {OperatorOf(call.func()).value(),
                               static_cast<int8_t>(gradient_degree)};
    const int extra_degree = quantity.extra_degree();
    const auto by_task = std::make_unique_for_overwrite<Gradient[]>(list.num_tasks());
    double* values =
        task_values_.Reserve(plan.order.cab_size + plan.order.coefficients_size[extra_degree]);
    const TaskArrays arrays = {values + plan.order.cab_size, values, by_task.get()};

    const std::vector<Strips> levels = Rearrange(list, call);
    ParallelFor(list.num_tasks(), [&](int i) {
      const Footprint footprint = tables.FootprintOf(list.problem().tasks[i]);
      Integrate(tables, footprint, footprint.degree + extra_degree,
                arrays.gridded + by_shape.FirstCoefficient(plan.slots[i], extra_degree),
                levels[footprint.level]);
    });

    ParallelFor(plan.order.runs.size(), [&](int r) {
      FromMoments(tables, quantity, by_shape.RunOf(plan.order.runs[r], quantity, arrays),
                  call.pab.data());
    });

    std::fill_n(call.hab.data(), list.matrix_length(), 0.0);
    std::vector<Gradient> by_block(gradient_degree > 0 ? list.blocks().size() : 0);
    ParallelFor(list.blocks().size(), [&](int b) {
      const Block& block = list.blocks()[b];
      for (const Slot slot :
           std::span(plan.block_tasks).subspan(block.first_task, block.num_tasks)) {
        const Summand summand = SummandOf(tables, by_shape, slot);
        AddToBlock(tables, summand, arrays.cab, block, call.hab.data());
        for (int e = 0; e < kGradientElements && gradient_degree > 0; ++e) {
          ElementOf(by_block[b], e) += ElementOf(by_task[summand.task], e);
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

  hwy::ThreadPool& pool_;
  Heartbeat& heartbeat_;
  Workspace task_values_;
  Workspace grid_values_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::grid::cpu
