// The seam for DBCSR's products.

#include <numeric>
#include <string_view>

#include "client/cp2k/accounts.h"
#include "client/cp2k/dbcsr/matrix.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/hooks.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k {
namespace {

using dbcsr::Matrix;

constexpr Routine<dbcsr::Multiply> kMultiply(Symbol::__dbcsr_api_MOD_dbcsr_multiply_d);

void Decline(Reason reason) { CountDeclinedOrStop(Kind::kDbcsr, reason); }

// False for a letter that DBCSR refuses.
bool ReadOperation(char letter, int& transposed) {
  transposed = std::string_view("TtCc").find(letter) != std::string_view::npos ? 1 : 0;
  return transposed != 0 || letter == 'N' || letter == 'n';
}

// Turns DBCSR's optional limits, which count from one, into `axis.begin` and `axis.end`. Those that
// cut nothing off become zeros. False if they are no valid range.
bool ReadLimits(const int* first, const int* last, std::span<const int32_t> sizes,
                rankmux_sparse_axis& axis) {
  if (first == nullptr && last == nullptr) return true;
  const int64_t elements = std::reduce(sizes.begin(), sizes.end(), int64_t{0});
  const int64_t end = last != nullptr && *last != 0 ? *last : elements;
  axis.begin = first != nullptr ? *first - 1 : 0;
  axis.end = end < elements ? end : 0;
  return axis.begin >= 0 && axis.begin < end && end <= elements;
}

// Whether DBCSR's dense mode could make its result differ from ours. Without a filter DBCSR merges
// the blocks of full operands, and then disregards the limits when it counts flops and makes the
// blocks of a symmetric C.
bool MayShowDenseMode(const sparse::Call& call) {
  const rankmux_sparse_desc& options = call.options;
  const bool is_cut_across = sparse::IsCut(options.rows) || sparse::IsCut(options.columns);
  return !call.has_filter && options.a.symmetry == RANKMUX_GENERAL &&
         options.b.symmetry == RANKMUX_GENERAL &&
         (is_cut_across ||
          (sparse::IsCut(options.inner) && call.flop_count != sparse::FlopCount::kNotAsked));
}

void ServeMultiply(const char* transa, const char* transb, const double* alpha,
                   const void* native_a, const void* native_b, const double* beta, void* native_c,
                   const int* first_row, const int* last_row, const int* first_column,
                   const int* last_column, const int* first_k, const int* last_k,
                   const Logical* retain_sparsity, const double* filter_eps, int64_t* flop,
                   size_t transa_length, size_t transb_length) {
  const auto run_original = [&](const void* a, const void* b, void* c) {
    kMultiply(transa, transb, alpha, a, b, beta, c, first_row, last_row, first_column, last_column,
              first_k, last_k, retain_sparsity, filter_eps, flop, transa_length, transb_length);
    return flop != nullptr ? *flop : 0;
  };
  const Matrix a(native_a), b(native_b);
  Matrix c(native_c);
  sparse::Call call = {
      Kind::kDbcsr,
      Communicator(c.communicator()),
      &a,
      &b,
      &c,
      {.a = {.symmetry = a.symmetry},
       .b = {.symmetry = b.symmetry},
       .c = {.symmetry = c.symmetry},
       .alpha = *alpha,
       .beta = *beta,
       .filter_eps = filter_eps != nullptr ? *filter_eps : 0,
       .retain_sparsity = retain_sparsity != nullptr && *retain_sparsity != 0 ? 1 : 0,
       .rules = RANKMUX_RULES_DBCSR},
      filter_eps != nullptr,
      flop != nullptr ? sparse::FlopCount::kMeanOfRanks : sparse::FlopCount::kNotAsked,
      [&](const sparse::Matrix& left, const sparse::Matrix& right, sparse::Matrix& result) {
        const int64_t flops = run_original(left.native, right.native, result.native);
        static_cast<Matrix&>(result).Describe();
        return flops;
      }};
  rankmux_sparse_desc& options = call.options;
  const bool is_supported =
      a.is_supported() && b.is_supported() && c.is_supported() && !IsInParallelRegion() &&
      ReadOperation(*transa, options.a.transposed) &&
      ReadOperation(*transb, options.b.transposed) &&
      ReadLimits(first_row, last_row, c.row_sizes, options.rows) &&
      ReadLimits(first_column, last_column, c.column_sizes, options.columns) &&
      ReadLimits(first_k, last_k, call.inner_sizes(), options.inner) && !MayShowDenseMode(call);

  const sparse::Outcome outcome =
      is_supported ? TryProduct(call) : sparse::Outcome{Reason::kUnsupported};
  if (outcome.declined) Decline(*outcome.declined);
  if (!outcome.is_done) {
    run_original(native_a, native_b, native_c);
  } else if (flop != nullptr) {
    *flop = outcome.flops;
  }
}

}  // namespace

void InstallDbcsrSeam(const Host& host) {
  std::optional<Reason> reason = host.obstacle;
  if (!Matrix::IsAvailable()) reason = reason.value_or(Reason::kUnknownRelease);
  if (host.opens_gpu) reason = Reason::kGpuBuild;
  if (ModeOf(Kind::kDbcsr) == "none") reason = Reason::kSwitchedOff;
  if (reason)
    return Observe(Symbol::__dbcsr_api_MOD_dbcsr_multiply_d, [reason] { Decline(*reason); });

  kMultiply.RedirectTo(ServeMultiply);
  EnterRosterEarly();
}

}  // namespace rankmux::cp2k
