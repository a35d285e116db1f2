// Gathering fills in what a form implies, so a symmetric or a triangular product is a general one.
// An inverse is a solve with the identity. Those extra flops take less time than the copies do.

#include "kernels/dense/routines.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "kernels/dense/workspace.h"

namespace rankmux::dense {
namespace {

// The rows, the inner size and the columns of a product, or of a tile of it.
struct Tile {
  // What the buffer of a Workspace must hold.
  int64_t BufferElements(bool has_mirrors) const {
    return (has_mirrors ? 2 : 1) * std::max({m * k, k * n, m * n});
  }
  int64_t Elements(bool has_mirrors) const {
    return m * k + k * n + m * n + BufferElements(has_mirrors);
  }

  int64_t m, k, n;
};

class Product {
 public:
  Product(const Call& call, Steps& steps, uint64_t room) : call_(call), steps_(steps) {
    const uint64_t elements = room / sizeof(double) / call.width();
    while (std::cmp_greater(tile_.Elements(has_mirrors_), elements)) {
      int64_t& longest =
          **std::ranges::max_element(sides_, {}, [](int64_t* side) { return *side; });
      if (longest == 1) break;
      longest = (longest + 1) / 2;
      is_cut_ = true;
      has_mirrors_ = std::ranges::count(std::array{call.a.form, call.b.form, call.c.form},
                                        Form::kHermitian) > 0;
    }
  }

  // A tile of c stays on the device through its whole sum.
  absl::StatusOr<Outcome> Run() const {
    Workspace workspace(steps_, call_.is_complex, tile_.BufferElements(has_mirrors_));
    const bool is_b_a = !is_cut_ && call_.b.HasValuesOf(call_.a);
    const auto room_for = [&](const Matrix& matrix, int64_t rows, int64_t columns) {
      if (matrix.gathered != nullptr) return MatrixView();
      return workspace.NewMatrix(static_cast<int32_t>(rows), static_cast<int32_t>(columns));
    };
    const MatrixView a = room_for(call_.a, tile_.m, tile_.k);
    const MatrixView b = is_b_a ? a : room_for(call_.b, tile_.k, tile_.n);
    const MatrixView c = room_for(call_.c, tile_.m, tile_.n);

    for (int64_t j = 0; j < whole_.n; j += tile_.n) {
      for (int64_t i = 0; i < whole_.m; i += tile_.m) {
        const Window target = Cut(call_.c, i, j, &Tile::m, &Tile::n);
        LinearAlgebra::Gemm gemm = {
            .c = {c.data, target.rows, target.columns, target.rows, c.is_complex},
            .op_a = call_.a.op,
            .op_b = call_.b.op,
            .alpha = call_.alpha,
            .beta = call_.beta};
        if (call_.reads_c()) workspace.Gather(call_.c, target, c);
        for (int64_t l = 0; l < whole_.k; l += tile_.k, gemm.beta = 1) {
          gemm.a = workspace.Gather(call_.a, Cut(call_.a, i, l, &Tile::m, &Tile::k), a);
          gemm.b = is_b_a ? gemm.a
                          : workspace.Gather(call_.b, Cut(call_.b, l, j, &Tile::k, &Tile::n), b);
          steps_.WithLibrary([&](LinearAlgebra& library) { return library.Multiply(gemm); });
        }
        workspace.Scatter(gemm.c, call_.c, target);
      }
    }
    return workspace.Wait();
  }

 private:
  // The stored elements behind the tile of op(matrix) that starts at this row and column.
  Window Cut(const Matrix& matrix, int64_t row, int64_t column, int64_t Tile::* rows,
             int64_t Tile::* columns) const {
    const Window window = {
        static_cast<int32_t>(row), static_cast<int32_t>(column),
        static_cast<int32_t>(std::min(tile_.*rows, whole_.*rows - row)),
        static_cast<int32_t>(std::min(tile_.*columns, whole_.*columns - column))};
    return matrix.op == MatrixOp::kNone ? window : window.Transposed();
  }

  const Call& call_;
  Steps& steps_;
  const Tile whole_ = {call_.c.rows.size, call_.a.elements() / call_.c.rows.size,
                       call_.c.columns.size};
  Tile tile_ = whole_;
  const std::array<int64_t*, 3> sides_ = {&tile_.k, &tile_.n, &tile_.m};
  bool is_cut_ = false;
  bool has_mirrors_ = false;  // A tile of a Hermitian matrix may lie off its diagonal.
};

// All other routines. They need their matrices whole.
class Solver {
 public:
  Solver(const Call& call, Steps& steps)
      : call_(call),
        steps_(steps),
        workspace_(steps, call.is_complex, std::max(call.a.elements(), call.c.elements())) {}

  absl::StatusOr<Outcome> Run() {
    const bool is_eigenproblem = call_.routine == Routine::kDiagonalise;
    MatrixView c = workspace_.Gather(is_eigenproblem ? call_.a : call_.c);

    // An eigensolver may never return from a matrix that is not finite.
    if (is_eigenproblem) {
      ASSIGN_OR_RETURN(const Outcome outcome, workspace_.Wait());
      if (outcome != Outcome::kDone) return outcome;
    }
    c = Compute(c);

    // Factorise leaves the lower factor, with which the libraries are faster.
    const bool wants_upper_factor = call_.routine == Routine::kFactorise && !call_.c.is_lower;
    workspace_.Scatter(c, call_.c, Window::Of(call_.c), /*as_adjoint=*/wants_upper_factor);
    return workspace_.Wait();
  }

 private:
  MatrixView Compute(const MatrixView& c) {
    switch (call_.routine) {
      case Routine::kSolve:
        Solve({workspace_.Gather(call_.a), c, call_.a.is_lower, call_.is_on_right, call_.a.op,
               call_.alpha});
        return c;
      case Routine::kFactorise:
        steps_.WithLibrary(
            [&](LinearAlgebra& library) { return library.Factorise(workspace_.ProblemOf(c)); });
        return c;
      case Routine::kInvertTriangle:
        return Invert(c);
      case Routine::kInvertFactored:
        return InvertFactored(c);
      case Routine::kReduce:
        return Reduce(c);
      default:
        return Diagonalise(c);
    }
  }

  void Solve(const LinearAlgebra::Trsm& trsm) {
    steps_.WithLibrary([&](LinearAlgebra& library) { return library.Solve(trsm); });
  }

  MatrixView Invert(const MatrixView& triangle) {
    const MatrixView inverse = workspace_.NewIdentity(triangle.rows);
    Solve({triangle, inverse, call_.c.is_lower});
    return inverse;
  }

  MatrixView InvertFactored(const MatrixView& factor) {
    const MatrixView inverse = Invert(factor);
    LinearAlgebra::Gemm gemm = {inverse, inverse, factor};
    (call_.c.is_lower ? gemm.op_a : gemm.op_b) = MatrixOp::kAdjoint;
    steps_.WithLibrary([&](LinearAlgebra& library) { return library.Multiply(gemm); });
    return factor;
  }

  MatrixView Reduce(const MatrixView& c) {
    const MatrixView factor = workspace_.Gather(call_.a);
    for (const bool is_on_right : {false, true}) {
      const MatrixOp op = is_on_right == call_.a.is_lower ? MatrixOp::kAdjoint : MatrixOp::kNone;
      Solve({factor, c, call_.a.is_lower, is_on_right, op});
    }
    return c;
  }

  MatrixView Diagonalise(const MatrixView& a) {
    auto* values = static_cast<double*>(steps_.Allocate(a.rows * sizeof(double)));
    steps_.WithLibrary([&](LinearAlgebra& library) {
      return library.Diagonalise(workspace_.ProblemOf(a), values);
    });
    steps_.Download(std::array{Steps::Copy{values, call_.eigenvalues}});
    return a;
  }

  const Call& call_;
  Steps& steps_;
  Workspace workspace_;
};

}  // namespace

absl::StatusOr<Outcome> RunRoutine(const Call& call, Steps& steps, uint64_t room) {
  if (call.routine == Routine::kMultiply) return Product(call, steps, room).Run();
  return Solver(call, steps).Run();
}

absl::StatusOr<Outcome> GatherWhole(const Matrix& matrix, bool is_complex, DeviceSpan to,
                                    Steps& steps) {
  Workspace workspace(steps, is_complex, matrix.elements());
  workspace.Gather(matrix, Window::Of(matrix), {to.data});
  return workspace.Wait();
}

}  // namespace rankmux::dense
