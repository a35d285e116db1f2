// Usage: random_dense LIBCP2K COUNT
//
// One rank of a program that makes COUNT seeded calls of each dense routine that the library
// imports: once through the library's own table, as CP2K would, and once directly. It prints a line
// for each routine and each difference, and fails if there is one. Every call is made twice, since
// the shim leaves the first of a configuration to the original.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "client/cp2k/imports.h"

namespace {

using Complex = std::complex<double>;

void* Find(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()); }

template <class... Arguments>
void Call(const std::string& name, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(Find(name))(arguments...);
}

// A grid of all ranks, or of each half of them. Without ScaLAPACK it is one rank.
struct Grid {
  Grid(int parts, int seed) {
    int rank = 0, ranks = 1;
    if (Find("Cblacs_pinfo") == nullptr) return;
    Call("Cblacs_pinfo", &rank, &ranks);
    for (int part = 0; part < std::min(parts, ranks); ++part) {
      std::vector<int> members;
      for (int member = part; member < ranks; member += parts) members.push_back(member);
      if (seed % 2 == 1) std::ranges::reverse(members);
      const int size = static_cast<int>(members.size());
      int rows = 1 + seed % size, made = 0;
      while (size % rows != 0) --rows;
      Call("Cblacs_get", 0, 0, &made);
      Call("Cblacs_gridmap", &made, members.data(), rows, rows, size / rows);
      if (rank % parts == part) context = made;
    }
    Call("Cblacs_gridinfo", context, sides.data(), &sides[1], own.data(), &own[1]);
  }

  int context = -1;
  std::array<int, 2> sides = {1, 1}, own = {0, 0};
};

// What a matrix holds, by row and column. An array has other values around it.
using Contents = std::function<Complex(int, int)>;
constexpr double kGarbage = 777;

Complex Noise(int i, int j) {
  return {std::sin(1.0 + 3 * i + 17 * j * j), std::cos(5.0 * i * i + j)};
}

struct Array {
  // Calls visit(i, j, value) for this rank's elements, with the indices of the matrix.
  void ForEach(const std::function<void(int, int, double*)>& visit) {
    for (size_t j = 0; j < indices[1].size(); ++j) {
      for (size_t i = 0; i < indices[0].size(); ++i)
        visit(indices[0][i], indices[1][j], &values[(j * descriptor[8] + i) * width]);
    }
  }

  int width;
  std::array<int, 2> first;  // From one.
  std::array<int, 9> descriptor;
  std::array<std::vector<int>, 2> indices;
  std::vector<double> values;
};

// The arguments of one call. The same seed gives the same.
class Case {
 public:
  Case(const std::string& name, const Grid& grid, int seed)
      : seed(seed),
        is_distributed_(name[0] == 'p' || name[0] == 'c'),
        width_(name.find('z') != std::string::npos ? 2 : 1),
        grid_(grid),
        random_(seed) {}

  int Draw(int count) { return static_cast<int>(random_() % count); }
  bool is_distributed() const { return is_distributed_; }
  bool is_complex() const { return width_ == 2; }

  // Each of these adds an argument.
  char Letter(const std::string& choices) {
    const char letter = choices[Draw(static_cast<int>(choices.size()))];
    pointers_.push_back(&letters_.emplace_back(Draw(2) == 0 ? letter : std::tolower(letter)));
    return letter;
  }
  int& Integer(int value) {
    pointers_.push_back(&integers.emplace_back(value));
    return integers.back();
  }
  int Size() { return Integer((is_distributed_ ? 1 : 32) + Draw(30)); }
  void Scalar(Complex value) { pointers_.push_back(&scalars_.emplace_back(value)); }
  std::vector<double>& Values(size_t count) {
    pointers_.push_back(lists.emplace_back(count, kGarbage).data());
    return lists.back();
  }
  Array& Matrix(int rows, int columns, const Contents& contents) {
    Array& array = arrays.emplace_back(Make(rows, columns, contents));
    pointers_.push_back(array.values.data());
    if (is_distributed_) {
      pointers_.insert(pointers_.end(),
                       {array.first.data(), &array.first[1], array.descriptor.data()});
    } else {
      pointers_.push_back(&array.descriptor[8]);
    }
    return array;
  }

  // Any routine may be given more arguments than it has. Those after the pointers are lengths.
  void Run(void* routine) {
    std::array<intptr_t, 24> words;
    words.fill(1);
    std::ranges::transform(pointers_, words.begin(),
                           [](void* p) { return reinterpret_cast<intptr_t>(p); });
    std::apply(
        [&](auto... each) { reinterpret_cast<void (*)(decltype(each)...)>(routine)(each...); },
        words);
  }

  // ScaLAPACK's solvers want square blocks, and matrices that start with a block.
  enum class Layout : uint8_t { kAny, kAligned, kPlain } layout = Layout::kAny;
  const int seed;
  std::deque<int> integers;
  std::deque<std::vector<double>> lists;
  std::deque<Array> arrays;

 private:
  Array Make(int rows, int columns, const Contents& contents) {
    Array array = {width_, {}, {1, grid_.context}};
    const std::array sizes = {rows, columns};
    for (int a = 0; a < 2; ++a) {
      const int block = layout == Layout::kAny ? 1 + Draw(12) : 2 + seed % 11;
      const int skipped = !is_distributed_ || layout == Layout::kPlain ? 0
                          : layout == Layout::kAny                     ? Draw(9)
                                                                       : block * (seed % 3);
      const int first_owner = (layout == Layout::kAny       ? Draw(4)
                               : layout == Layout::kAligned ? seed
                                                            : 0) %
                              grid_.sides[a];
      const int size = skipped + sizes[a] + (layout == Layout::kPlain ? 0 : Draw(3));
      array.first[a] = skipped + 1;
      array.descriptor[2 + a] = size;
      array.descriptor[4 + a] = block;
      array.descriptor[6 + a] = first_owner;
      for (int i = 0; i < size; ++i) {
        if ((first_owner + i / block) % grid_.sides[a] == grid_.own[a])
          array.indices[a].push_back(i - skipped);
      }
    }
    array.descriptor[8] = static_cast<int>(array.indices[0].size()) + 1 + grid_.own[0];
    array.values.assign(width_ * (array.descriptor[8] * array.indices[1].size() + 1), kGarbage);
    array.ForEach([&](int i, int j, double* place) {
      if (i < 0 || i >= rows || j < 0 || j >= columns) return;
      place[0] = contents(i, j).real();
      if (width_ == 2) place[1] = contents(i, j).imag();
    });
    return array;
  }

  const bool is_distributed_;
  const int width_;
  const Grid& grid_;
  std::mt19937 random_;
  std::vector<void*> pointers_;
  std::deque<char> letters_;
  std::deque<Complex> scalars_;
};

Contents Triangle(char uplo, const Contents& whole) {
  return [=](int i, int j) { return (uplo == 'U' ? i <= j : i >= j) ? whole(i, j) : kGarbage; };
}

// Hermitian, positive definite, and a well-conditioned factor too.
Complex Definite(int i, int j) {
  return (Noise(i, j) + std::conj(Noise(j, i))) / 60.0 + (i == j ? 3.0 : 0.0);
}

// Hermitian. As a complex matrix it has only two distinct eigenvalues.
Complex Degenerate(int i, int j) { return std::polar(0.1, 1.0 * (i - j)) + (i == j ? 1.0 : 0.0); }

void AddOp(Case& c, int rows, int columns, char op) {
  op == 'N' ? c.Matrix(rows, columns, Noise) : c.Matrix(columns, rows, Noise);
}

// Where beta is zero, the result starts as NaN.
void AddResult(Case& c, int rows, int columns, char uplo = 0) {
  const bool is_read = c.Draw(2) == 0;
  c.Scalar(is_read ? Noise(c.seed, 1) : 0);
  const Contents old = [=](int i, int j) { return is_read ? Noise(j, i) : NAN; };
  c.Matrix(rows, columns, uplo != 0 ? Triangle(uplo, old) : old);
}

void Gemm(Case& c) {
  const char op_a = c.Letter("NTC"), op_b = c.Letter("NTC");
  const int m = c.Size(), n = c.Size(), k = c.Size();
  c.Scalar(Noise(c.seed, 0));
  AddOp(c, m, k, op_a);
  AddOp(c, k, n, op_b);
  AddResult(c, m, n);
}

void Symm(Case& c) {
  const char side = c.Letter("LR"), uplo = c.Letter("UL");
  const int m = c.Size(), n = c.Size(), size = side == 'L' ? m : n;
  c.Scalar(Noise(c.seed, 0));
  c.Matrix(size, size, Triangle(uplo, Noise));
  c.Matrix(m, n, Noise);
  AddResult(c, m, n);
}

void Syrk(Case& c) {
  const char uplo = c.Letter("UL"), op = c.Letter("NTC");
  const int n = c.Size(), k = c.Size();
  c.Scalar(Noise(c.seed, 0));
  AddOp(c, n, k, op);
  AddResult(c, n, n, uplo);
}

void TrmmOrTrsm(Case& c) {
  const char side = c.Letter("LR"), uplo = c.Letter("UL");
  c.Letter("NTC");
  c.Letter("NU");
  const int m = c.Size(), n = c.Size(), size = side == 'L' ? m : n;
  c.Scalar(Noise(c.seed, 0));
  c.Matrix(size, size, Triangle(uplo, Definite));
  c.Matrix(m, n, Noise);
}

// Some matrices are indefinite, singular or not finite.
void InPlace(Case& c, bool has_diag) {
  c.layout = Case::Layout::kAligned;
  const char uplo = c.Letter("UL");
  if (has_diag) c.Letter("NU");
  const int n = c.Size(), flaw = c.Draw(12);
  c.Matrix(n, n, Triangle(uplo, [=](int i, int j) {
             return i == n / 2 && j == i && flaw < 3 ? std::array<double, 3>{-1, 0, NAN}[flaw]
                                                     : Definite(i, j);
           }));
  c.Integer(-99);
}

void Sygst(Case& c) {
  c.layout = Case::Layout::kAligned;
  c.Integer(c.Draw(6) == 0 ? 2 : 1);
  const char uplo = c.Letter("UL");
  const int n = c.Size();
  c.Matrix(n, n, Triangle(uplo, Degenerate));
  c.Matrix(n, n, Triangle(uplo, Definite));
  c.Values(1);
  c.Integer(-99);
}

// Every third call is a query for the sizes of the workspaces.
bool IsQuery(const Case& c) { return c.seed % 3 == 2; }
Contents HamiltonianOf(const Case& c) { return c.seed % 2 == 0 ? Definite : Degenerate; }

void Syevd(Case& c) {
  constexpr int kWorkspace = 60'000;
  c.layout = Case::Layout::kPlain;
  c.Letter("V");
  const char uplo = c.Letter("UL");
  const int n = c.Integer(13 + c.Draw(30));  // ScaLAPACK fails if it is a single block.
  c.Matrix(n, n, Triangle(uplo, HamiltonianOf(c)));
  c.Values(n);
  if (c.is_distributed()) c.Matrix(n, n, Noise);
  for (int workspace = 0; workspace < (c.is_complex() ? 3 : 2); ++workspace) {
    c.Values(size_t{2} * kWorkspace);
    c.Integer(IsQuery(c) ? -1 : kWorkspace);
  }
  c.Integer(-99);
}

bool AreClose(const std::vector<double>& ours, const std::vector<double>& theirs) {
  return std::ranges::equal(ours, theirs, [](double a, double b) {
    return std::abs(a - b) <= (b == kGarbage ? 0 : 1e-12) || (std::isnan(a) && std::isnan(b));
  });
}

// Whether the columns are orthonormal eigenvectors with these eigenvalues.
bool AreEigenvectors(Case& c, const Grid& grid) {
  const std::vector<double>& eigenvalues = c.lists[0];
  const int n = static_cast<int>(eigenvalues.size());
  std::vector<Complex> z(static_cast<size_t>(n) * n);
  c.arrays.back().ForEach([&](int i, int j, double* place) {
    z[j * n + i] = {place[0], c.is_complex() ? place[1] : 0};
  });
  if (c.is_distributed()) Call("Czgsum2d", grid.context, "All", " ", n, n, z.data(), n, -1, -1);
  const Contents hamiltonian = HamiltonianOf(c);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      Complex residual = -eigenvalues[j] * z[j * n + i], overlap = i == j ? -1 : 0;
      for (int k = 0; k < n; ++k) {
        residual += (c.is_complex() ? hamiltonian(i, k) : hamiltonian(i, k).real()) * z[j * n + k];
        overlap += std::conj(z[i * n + k]) * z[j * n + k];
      }
      if (!(std::abs(residual) + std::abs(overlap) < 1e-12)) return false;
    }
  }
  return true;
}

bool Agree(Case& ours, Case& theirs, const Grid& grid, bool is_eigenproblem) {
  if (is_eigenproblem && !IsQuery(ours)) {
    return AreEigenvectors(ours, grid) && AreClose(ours.lists[0], theirs.lists[0]) &&
           ours.integers.back() == 0;
  }
  return ours.integers == theirs.integers &&
         std::ranges::equal(ours.lists, theirs.lists, AreClose) &&
         std::ranges::equal(ours.arrays, theirs.arrays, AreClose, &Array::values, &Array::values);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || dlopen(argv[1], RTLD_LAZY | RTLD_GLOBAL) == nullptr) return 2;
  Call("cp2k_init");

  const auto potr = [](Case& c) { InPlace(c, false); };
  const std::map<std::string, void (*)(Case&)> makers = {
      {"gemm", Gemm},       {"symm", Symm},
      {"syrk", Syrk},       {"trmm", TrmmOrTrsm},
      {"trsm", TrmmOrTrsm}, {"potrf", potr},
      {"potri", potr},      {"trtri", [](Case& c) { InPlace(c, true); }},
      {"sygst", Sygst},     {"syevd", Syevd},
      {"heevd", Syevd}};
  const bool has_mpi = Find("Cblacs_pinfo") != nullptr;
  std::map<std::string, void (*)(Case&)> routines;
  for (const auto& [stem, make] : makers) {
    for (const char* type : {"d", "z"})
      routines[std::string(has_mpi ? "p" : "").append(type).append(stem).append("_")] = make;
  }
  routines["cosma_pdgemm"] = routines["cosma_pzgemm"] = Gemm;

  // Reads the library's table of imports, and leaves each address as it is.
  std::map<std::string, void*> imports;
  rankmux::cp2k::RedirectImports(
      Find("cp2k_get_version"),
      [&](std::string_view name) { return routines.contains(std::string(name)); },
      [&](std::string_view name, void* target) { return imports[std::string(name)] = target; });

  int differences = 0;
  for (int seed = 0; seed < std::stoi(argv[2]); ++seed) {
    const Grid grid(seed % 5 == 4 ? 2 : 1, seed);
    for (const auto& [name, import] : imports) {
      const bool is_cosma = name.starts_with("cosma_");
      if (seed == 0) std::printf("%s\n", name.c_str());
      for (int attempt = 0; attempt < 2; ++attempt) {
        Case ours(name, grid, seed), theirs(name, grid, seed);
        for (Case* each : {&ours, &theirs}) {
          if (is_cosma) each->layout = Case::Layout::kPlain;
          routines[name](*each);
        }
        ours.Run(import);
        theirs.Run(Find(is_cosma ? name.substr(6) + "_" : name));
        if (Agree(ours, theirs, grid, routines[name] == Syevd)) continue;
        std::printf("%s differs for seed %d, at attempt %d\n", name.c_str(), seed, attempt);
        ++differences;
      }
    }
    if (has_mpi) Call("Cblacs_gridexit", grid.context);
  }
  Call("cp2k_finalize");
  return differences > 0 ? 1 : 0;
}
