// The seams of the kind dense: the routines that CP2K imports, and its wrapper of ELPA.

#include <algorithm>
#include <array>
#include <utility>

#include "client/cp2k/accounts.h"
#include "client/cp2k/dense/routines.h"
#include "client/cp2k/gfortran.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/imports.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k {
namespace {

using namespace dense;  // NOLINT(google-build-using-namespace)

struct Import {
  constexpr bool is_distributed() const { return name[0] == 'p' || name.starts_with("cosma_"); }
  constexpr bool is_complex() const { return name.find('z') != std::string_view::npos; }

  std::string_view name;
  void (*read)(Arguments&);
  size_t arguments;

  // CP2K makes millions of tiny calls of BLAS and LAPACK. If one of the `sizes` arguments from
  // `first_size` on is less than `least_size`, the call goes on at once, uncounted.
  size_t first_size = 0, sizes = 0;
  int least_size = 0;
};

constexpr auto kImports = std::to_array<Import>({
    {"cosma_pdgemm", ReadGemm, 19},      {"cosma_pzgemm", ReadGemm, 19},
    {"pdgemm_", ReadGemm, 19},           {"pzgemm_", ReadGemm, 19},
    {"pdsymm_", ReadSymm, 18},           {"pdsyrk_", ReadSyrk, 14},
    {"pdtrmm_", ReadTrmm, 15},           {"pztrmm_", ReadTrmm, 15},
    {"pdtrsm_", ReadTrsm, 15},           {"pztrsm_", ReadTrsm, 15},
    {"pdpotrf_", ReadPotrf, 7},          {"pzpotrf_", ReadPotrf, 7},
    {"pdpotri_", ReadPotri, 7},          {"pzpotri_", ReadPotri, 7},
    {"pdtrtri_", ReadTrtri, 8},          {"pztrtri_", ReadTrtri, 8},
    {"pdsygst_", ReadSygst, 13},         {"pdsyevd_", ReadSyevd, 17},
    {"pzheevd_", ReadSyevd, 19},         {"dgemm_", ReadGemm, 13, 2, 3, 32},
    {"zgemm_", ReadGemm, 13, 2, 3, 32},  {"dsymm_", ReadSymm, 12, 2, 2, 32},
    {"dsyrk_", ReadSyrk, 10, 2, 2, 32},  {"dtrmm_", ReadTrmm, 11, 4, 2, 32},
    {"ztrmm_", ReadTrmm, 11, 4, 2, 32},  {"dtrsm_", ReadTrsm, 11, 4, 2, 32},
    {"ztrsm_", ReadTrsm, 11, 4, 2, 32},  {"dpotrf_", ReadPotrf, 5, 1, 1, 8},
    {"zpotrf_", ReadPotrf, 5, 1, 1, 8},  {"dpotri_", ReadPotri, 5, 1, 1, 8},
    {"zpotri_", ReadPotri, 5, 1, 1, 8},  {"dtrtri_", ReadTrtri, 6, 2, 1, 8},
    {"ztrtri_", ReadTrtri, 6, 2, 1, 8},  {"dsyevd_", ReadSyevd, 11, 2, 1, 8},
    {"zheevd_", ReadSyevd, 13, 2, 1, 8},
});

constexpr Routine<void(const std::byte* matrix, const std::byte* eigenvectors,
                       const Descriptor<double, 1>* eigenvalues)>
    kElpa(Symbol::__cp_fm_elpa_MOD_cp_fm_diag_elpa);

// These change only during InstallDenseSeam.
std::array<void*, kImports.size()> originals;
std::optional<Reason> obstacle;

// With MPI, ranks may each solve the same problem and rely on getting the same bits, or the same
// signs. That would not hold if only some were served. So of the routines for one rank, only the
// dgemm_ of local_gemm is taken then, which is never used in that way.
bool has_mpi = false;
thread_local bool is_local_gemm_next = false;

// An original may call other routines through the same table.
thread_local bool is_inside_call = false;

void Dispatch(Arguments& in, const std::function<void()>& run_original) {
  if (in.has_no_work || is_inside_call || IsInParallelRegion()) return run_original();
  is_inside_call = true;
  if (obstacle || !in.is_supported()) {
    CountDeclinedOrStop(Kind::kDense, obstacle.value_or(Reason::kUnsupported));
    run_original();
  } else if (!Perform(in.call, run_original)) {
    if (in.info != nullptr) *in.info = 0;
    if (in.scale != nullptr) *in.scale = 1;
  }
  is_inside_call = false;
}

bool IsCandidate(const Import& import, std::span<void* const> pointers) {
  if (import.is_distributed() || std::exchange(is_local_gemm_next, false)) return true;
  return !has_mpi &&
         std::ranges::all_of(pointers.subspan(import.first_size, import.sizes), [&](void* size) {
           return *static_cast<const int*>(size) >= import.least_size;
         });
}

// Every argument is a pointer. The lengths of up to four letters follow them, and each is one.
template <size_t kRow, class... Pointers>
void Hook(Pointers... arguments) {
  constexpr const Import& kImport = kImports[kRow];
  const auto run_original = [&] {
    using Original = void(Pointers..., size_t, size_t, size_t, size_t);
    reinterpret_cast<Original*>(originals[kRow])(arguments..., 1, 1, 1, 1);
  };
  const std::array pointers = {arguments...};
  if (!IsCandidate(kImport, pointers)) return run_original();
  Arguments in(pointers, kImport.is_distributed(), kImport.is_complex());
  in.call.name = kImport.name;
  kImport.read(in);
  Dispatch(in, run_original);
}

template <size_t>
using Pointer = void*;

template <size_t kRow, size_t... kArguments>
void* HookWith(std::index_sequence<kArguments...> /*arguments*/) {
  return reinterpret_cast<void*>(&Hook<kRow, Pointer<kArguments>...>);
}

template <size_t... kRows>
void* HookOf(size_t row, std::index_sequence<kRows...> /*rows*/) {
  return std::array{HookWith<kRows>(std::make_index_sequence<kImports[kRows].arguments>())...}[row];
}

size_t RowOf(std::string_view name) {
  return std::ranges::find(kImports, name, &Import::name) - kImports.begin();
}

// What a cp_fm_type holds.
struct FullMatrix {
  explicit FullMatrix(const std::byte* object)
      : values(*reinterpret_cast<const Descriptor<double, 2>*>(object + kFmOffsets.values)),
        array(*reinterpret_cast<const ArrayDescriptor*>(
            *reinterpret_cast<const std::byte* const*>(object + kFmOffsets.layout) +
            kFmOffsets.layout_descriptor)) {}

  // Not in single precision.
  bool HasDoubles() const {
    return values.data != nullptr && values.element_bytes == sizeof(double);
  }

  const Descriptor<double, 2>& values;
  ArrayDescriptor array;
};

void ServeElpa(const std::byte* matrix, const std::byte* eigenvectors,
               const Descriptor<double, 1>* eigenvalues) {
  FullMatrix a(matrix), z(eigenvectors);
  int count = static_cast<int>(eigenvalues->size()), one = 1;
  const std::array<void*, 11> pointers = {&a.array.rows, &count,   a.values.data,    &one,
                                          &one,          &a.array, z.values.data,    &one,
                                          &one,          &z.array, eigenvalues->data};
  Arguments in(pointers, /*is_distributed=*/true, /*is_complex=*/false);
  in.call.name = "cp_fm_diag_elpa";
  in.Require(a.HasDoubles() && z.HasDoubles() && eigenvalues->IsContiguous());
  ReadElpa(in);
  Dispatch(in, [&] { kElpa(matrix, eigenvectors, eigenvalues); });
}

}  // namespace

void InstallDenseSeam(const Host& host) {
  obstacle = host.opens_gpu ? Reason::kGpuBuild : host.obstacle;
  if (ModeOf(Kind::kDense) == "none") obstacle = Reason::kSwitchedOff;
  const auto decline = [] {
    CountDeclinedOrStop(Kind::kDense, obstacle.value_or(Reason::kUnknownRelease));
  };
  if (!host.release.IsKnown()) {
    Observe(kElpa.symbol(), decline);
    // The libraries' interfaces are fixed, but the shim must also see when MP2 begins.
    if (!host.is_newer || OriginalOf(Symbol::__mp2_ri_2c_MOD_get_2c_integrals) == nullptr) return;
  }

  has_mpi = FindOutsideShim("mpi_comm_size_") != nullptr;
  const auto is_wanted = [](std::string_view name) {
    const size_t row = RowOf(name);
    return row < kImports.size() &&
           (!has_mpi || kImports[row].is_distributed() || name == "dgemm_");
  };
  RedirectImports(OriginalOf(Symbol::grid_library_init), is_wanted,
                  [](std::string_view name, void* original) {
                    originals[RowOf(name)] = original;
                    return HookOf(RowOf(name), std::make_index_sequence<kImports.size()>());
                  });
  Observe(Symbol::__local_gemm_api_MOD_local_gemm, [] { is_local_gemm_next = true; });
  Observe(Symbol::__mp2_ri_2c_MOD_get_2c_integrals, ExpectReplicatedEigenproblems);
  if (host.release.IsKnown() && kElpa.get() != nullptr) kElpa.RedirectTo(ServeElpa);
  if (!obstacle) EnterRosterEarly();
}

}  // namespace rankmux::cp2k
