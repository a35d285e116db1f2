// Usage: random_products LIBCP2K dbcsr|dbm mixed|wide COUNT FOLDER
//
// One rank of a program that makes seeded products with the real DBCSR or DBM. FOLDER/RANK gets a
// line for the flop count of each, and one for each block of its result. Every product is made
// twice, since the shim leaves the first of a configuration to CP2K.
//
// Mixed products have all options, and some are made by each half of the ranks. Wide ones have a
// result that far outweighs their operands, and is larger each time.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "client/cp2k/dbcsr/abi.h"

namespace {

using rankmux::cp2k::Descriptor;
using rankmux::cp2k::dbcsr::Integers;
using rankmux::cp2k::dbcsr::Opaque;
using Sizes = std::vector<int>;
using Blocks = std::map<std::pair<int, int>, std::vector<double>>;

constexpr void* kNo = nullptr;

// Finds the shim's symbols first, as CP2K's own calls do.
template <class Result = void, class... Arguments>
Result Call(const std::string& name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name.c_str()))(
      arguments...);
}

template <class Result = void, class... Arguments>
Result Dbcsr(const std::string& name, Arguments... arguments) {
  return Call<Result>("__dbcsr_api_MOD_dbcsr_" + name, arguments...);
}

template <class... Arguments>
void Mpi(const std::string& name, Arguments... arguments) {
  int error = 0;
  if (dlsym(RTLD_DEFAULT, "mpi_comm_rank_") != nullptr)
    Call("mpi_" + name + "_", arguments..., &error);
}

// The world's ranks of one colour, as a grid.
struct Grid {
  explicit Grid(int colours) {
    const int world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") != nullptr ? 0 : 0x44000000,
              two = 2, zero = 0;
    Mpi("comm_rank", &world, &world_rank);
    const int colour = world_rank % colours;
    int part = 0, size = 1;
    Mpi("comm_split", &world, &colour, &zero, &part);
    Mpi("comm_size", &part, &size);
    if (size > 1) sides = {}, Mpi("dims_create", &size, &two, sides.data());
    Mpi("cart_create", &part, &two, sides.data(), std::array{0, 0}.data(), &zero, &communicator);
    Mpi("comm_rank", &communicator, &rank);
  }

  int world_rank = 0, rank = 0, communicator = 0;
  std::array<int, 2> sides = {1, 1};
};

// All of a matrix. Each rank makes up the same, and keeps its own blocks.
struct Matrix {
  Sizes rows, columns, row_owners, column_owners;
  char type = 'N';
  Blocks blocks;
};

struct Product {
  Matrix a, b, c;
  bool transa = false, transb = false, retain = false, counts_flops = true;
  double alpha = 1, beta = 0;
  std::optional<double> eps;
  std::array<std::optional<int>, 6> limits;
};

class Maker {
 public:
  Maker(int seed, const Grid& grid) : random_(seed), grid_(grid) {}

  Product Mixed(bool is_dbcsr) {
    const bool is_square = is_dbcsr && Draw(2) == 0;
    const Sizes m = Axis(), k = is_square ? m : Axis(), n = is_square ? m : Axis();
    Product product = {.transa = Draw(2) == 0,
                       .transb = Draw(2) == 0,
                       .retain = Draw(4) == 0,
                       .counts_flops = !is_dbcsr || Draw(3) > 0,
                       .alpha = std::array{1.0, -0.7, 30.0}[Draw(3)],
                       .beta = std::array{0.0, 1.0, -1.3}[Draw(3)]};
    const double fill = std::array{0.3, 0.7, 1.0}[Draw(3)];
    const auto type = [&] { return is_square ? "NNSA"[Draw(4)] : 'N'; };
    product.a = product.transa ? Make(k, m, type(), fill) : Make(m, k, type(), fill);
    product.b = product.transb ? Make(n, k, type(), fill) : Make(k, n, type(), fill);
    product.c = Make(m, n, type(), 0.5);
    if (Draw(3) > 0) product.eps = Draw(8) == 0 ? 0 : std::pow(10, -1 - Draw(4));
    for (int axis = 0; is_dbcsr && axis < 3; ++axis) {
      const Sizes& sizes = *std::array{&m, &n, &k}[axis];
      const int elements = std::reduce(sizes.begin(), sizes.end()), first = 1 + Draw(elements);
      if (Draw(8) == 0) product.limits[2 * axis] = first;
      if (Draw(8) == 0) product.limits[2 * axis + 1] = first + Draw(elements - first + 1);
    }
    return product;
  }

  Product Wide(int number) {
    const Sizes side(41 + 30 * number, 30), k = {1, 2};
    return {.a = Make(side, k, 'N', 1), .b = Make(k, side, 'N', 1), .c = Make(side, side, 'N', 0)};
  }

 private:
  int Draw(int count) { return static_cast<int>(random_() % count); }

  Sizes Axis() {
    Sizes sizes(1 + Draw(9));
    for (int& size : sizes) size = std::array{1, 2, 5, 13}[Draw(4)];
    return sizes;
  }

  Sizes Owners(size_t count, int limit) {
    Sizes owners(count);
    for (int& owner : owners) owner = Draw(limit);
    return owners;
  }

  Matrix Make(const Sizes& rows, const Sizes& columns, char type, double fill) {
    Matrix matrix = {rows, columns, Owners(rows.size(), grid_.sides[0]),
                     Owners(columns.size(), grid_.sides[1]), type};
    for (int i = 0; i < std::ssize(rows); ++i) {
      for (int j = type == 'N' ? 0 : i; j < std::ssize(columns); ++j) {
        if (Draw(100) >= 100 * fill) continue;
        std::uniform_real_distribution value(-std::pow(10, -Draw(4)), 1e-3);
        std::generate_n(std::back_inserter(matrix.blocks[{i, j}]), rows[i] * columns[j],
                        [&] { return value(random_); });
      }
    }
    return matrix;
  }

  std::mt19937 random_;
  const Grid& grid_;
};

std::unique_ptr<Opaque> InDbcsr(const Matrix& matrix, const Grid& grid) {
  Opaque distribution = {};
  auto made = std::make_unique<Opaque>();
  const auto row_owners = Integers::Of(matrix.row_owners),
             column_owners = Integers::Of(matrix.column_owners);
  const auto rows = Integers::Of(matrix.rows), columns = Integers::Of(matrix.columns);
  Dbcsr("distribution_new", &distribution, kNo, &grid.communicator, kNo, &row_owners,
        &column_owners, kNo);
  Dbcsr("create_new", made.get(), "m", &distribution, &matrix.type, &rows, &columns, kNo, kNo, kNo,
        kNo, kNo, kNo, size_t{1}, size_t{1}, size_t{0});
  Dbcsr("distribution_release", &distribution);
  for (const auto& [place, values] : matrix.blocks) {
    const int row = place.first + 1, column = place.second + 1;
    int owner = 0;
    Dbcsr("get_stored_coordinates", made.get(), &row, &column, &owner);
    const Descriptor<const double, 1> block = {
        values.data(), -1, 8, 0, 1, 3, 0, 8, {{{1, 1, std::ssize(values)}}}};
    if (owner == grid.rank) Dbcsr("put_block_d", made.get(), &row, &column, &block, kNo, kNo);
  }
  Dbcsr("finalize", made.get());
  return made;
}

int64_t MultiplyWithDbcsr(const Product& product, const Grid& grid, Blocks& result) {
  const auto a = InDbcsr(product.a, grid), b = InDbcsr(product.b, grid),
             c = InDbcsr(product.c, grid);
  const auto given = [](const auto& optional) { return optional ? &*optional : nullptr; };
  const auto& limits = product.limits;
  const int retain = product.retain ? 1 : 0, no = 0;
  int64_t flops = -1;
  Dbcsr("multiply_d", product.transa ? "t" : "N", product.transb ? "C" : "n", &product.alpha,
        a.get(), b.get(), &product.beta, c.get(), given(limits[0]), given(limits[1]),
        given(limits[2]), given(limits[3]), given(limits[4]), given(limits[5]), &retain,
        given(product.eps), product.counts_flops ? &flops : nullptr, size_t{1}, size_t{1});
  Opaque iterator = {};
  Dbcsr("iterator_start", &iterator, c.get(), &no, kNo, kNo, kNo, kNo);
  while (Dbcsr<int>("iterator_blocks_left", &iterator) != 0) {
    int row = 0, column = 0, transposed = 0, rows = 0, columns = 0;
    Descriptor<double, 2> block = {};
    Dbcsr("iterator_next_2d_block_d", &iterator, &row, &column, &block, &transposed, kNo, &rows,
          &columns, kNo, kNo);
    result[{row - 1, column - 1}].assign(block.data, block.data + rows * columns);
  }
  Dbcsr("iterator_stop", &iterator);
  for (Opaque* matrix : {a.get(), b.get(), c.get()}) Dbcsr("release", matrix);
  return flops;
}

void* InDbm(const Matrix& matrix, const Grid& grid) {
  const auto rows = static_cast<int>(matrix.rows.size()),
             columns = static_cast<int>(matrix.columns.size());
  void *distribution = nullptr, *made = nullptr;
  Call("dbm_distribution_new", &distribution, grid.communicator, rows, columns,
       matrix.row_owners.data(), matrix.column_owners.data());
  Call("dbm_create", &made, distribution, "m", rows, columns, matrix.rows.data(),
       matrix.columns.data());
  Call("dbm_distribution_release", distribution);
  for (const auto& [place, values] : matrix.blocks) {
    if (Call<int>("dbm_get_stored_coordinates", made, place.first, place.second) == grid.rank)
      Call("dbm_put_block", made, place.first, place.second, false, values.data());
  }
  return made;
}

int64_t MultiplyWithDbm(const Product& product, const Grid& grid, Blocks& result) {
  void *a = InDbm(product.a, grid), *b = InDbm(product.b, grid), *c = InDbm(product.c, grid);
  int64_t flops = -1;
  Call("dbm_multiply", product.transa, product.transb, product.alpha, a, b, product.beta, c,
       product.retain, product.eps.value_or(0), &flops);
  for (int row = 0; row < std::ssize(product.c.rows); ++row) {
    for (int column = 0; column < std::ssize(product.c.columns); ++column) {
      if (Call<int>("dbm_get_stored_coordinates", c, row, column) != grid.rank) continue;
      double* block = nullptr;
      int rows = 0, columns = 0;
      Call("dbm_get_block_p", c, row, column, &block, &rows, &columns);
      if (block != nullptr) result[{row, column}].assign(block, block + rows * columns);
    }
  }
  for (void* matrix : {a, b, c}) Call("dbm_release", matrix);
  return flops;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6 || dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL) == nullptr) return 2;
  const bool is_dbcsr = std::string(argv[2]) == "dbcsr", is_wide = std::string(argv[3]) == "wide";
  Call("cp2k_init");
  const Grid all(1), half(2);
  std::ofstream out(std::string(argv[5]) + "/" + std::to_string(all.world_rank));
  out.precision(17);
  for (int number = 0; number < 2 * std::stoi(argv[4]); ++number) {
    const int seed = number / 2;
    const Grid& grid = !is_wide && seed % 5 == 4 ? half : all;
    const Product product =
        is_wide ? Maker(seed, grid).Wide(seed) : Maker(seed, grid).Mixed(is_dbcsr);
    Blocks result;
    const int64_t flops = (is_dbcsr ? MultiplyWithDbcsr : MultiplyWithDbm)(product, grid, result);
    out << "product " << seed << " has flops " << flops << " :\n";
    for (const auto& [place, values] : result) {
      out << "product " << seed << " has block " << place.first << " " << place.second << " :";
      for (size_t i = 0; i < values.size(); i += is_wide ? 451 : 1) out << " " << values[i];
      out << "\n";
    }
  }
  out.close();
  Call("cp2k_finalize");
}
