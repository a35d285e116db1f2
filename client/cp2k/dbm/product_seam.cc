// The seam for DBM's whole products. Where their ranks cannot form a group, or are declined on
// several nodes, each rank may still send its batches; see batch_seam.h.

#include <unordered_map>

#include "client/cp2k/accounts.h"
#include "client/cp2k/dbm/batch_seam.h"
#include "client/cp2k/dbm/matrix.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/verification.h"

namespace rankmux::cp2k {
namespace {

constexpr Routine<dbm::Multiply> kMultiply(Symbol::dbm_multiply);
constexpr Routine<dbm::NewDistribution> kNewDistribution(Symbol::dbm_distribution_new);

// The Fortran handle of each distribution's communicator, since DBM has no routine that tells it.
// An entry is replaced if its address is reused.
auto& Communicators() {
  static auto* handles = new std::unordered_map<const void*, int>();
  return *handles;
}

void NoteDistribution(void** distribution, int communicator, int rows, int columns,
                      const int* row_owners, const int* column_owners) {
  EnterRoster();
  kNewDistribution(distribution, communicator, rows, columns, row_owners, column_owners);
  Communicators()[*distribution] = communicator;
}

void ServeMultiply(bool transa, bool transb, double alpha, const void* native_a,
                   const void* native_b, double beta, void* native_c, bool retain_sparsity,
                   double filter_eps, int64_t* flop) {
  using enum sparse::FlopCount;
  const auto run_original = [&](const void* a, const void* b, void* c, Batches batches) {
    const BatchPolicy policy(batches);
    kMultiply(transa, transb, alpha, a, b, beta, c, retain_sparsity, filter_eps, flop);
    return flop != nullptr ? *flop : 0;
  };
  const dbm::Matrix a(native_a), b(native_b);
  dbm::Matrix c(native_c);
  const Layouts& layouts = *Dbm().layouts;
  const auto communicator = Communicators().find(c.distribution());
  sparse::Outcome outcome = {Reason::kOtherRanks};
  if (communicator != Communicators().end()) {
    outcome = sparse::TryProduct(
        {Kind::kDbm,
         Communicator(communicator->second),
         &a,
         &b,
         &c,
         {.a = {.transposed = transa ? 1 : 0},
          .b = {.transposed = transb ? 1 : 0},
          .alpha = alpha,
          .beta = beta,
          .filter_eps = filter_eps,
          .retain_sparsity = retain_sparsity ? 1 : 0,
          .rules = layouts.dbm_filters_by_float ? RANKMUX_RULES_EARLY_DBM : RANKMUX_RULES_DBM},
         filter_eps != 0,
         flop == nullptr                ? kNotAsked
         : layouts.dbm_counts_own_flops ? kOfOwnBlocks
                                        : kMeanOfRanks,
         [&](const sparse::Matrix& left, const sparse::Matrix& right, sparse::Matrix& result) {
           return run_original(left.native, right.native, result.native, Batches::kUncounted);
         }});
  }
  RunCounters::OfThisProcess().dbm_flops += static_cast<double>(outcome.own_flops);
  RunCounters::OfThisProcess().dbm_flops_served += static_cast<double>(outcome.own_flops);

  // --verify cannot check batches, since their results reach C only later.
  const bool tries_batches = !outcome.is_done && !IsVerifying() &&
                             (outcome.declined == Reason::kOtherRanks ||
                              outcome.declined == Reason::kUnsupported || outcome.spans_nodes);
  if (outcome.declined && !tries_batches) CountDeclined(Kind::kDbm, *outcome.declined);
  if (!outcome.is_done) {
    run_original(native_a, native_b, native_c, tries_batches ? Batches::kOffered : Batches::kKept);
  } else if (flop != nullptr) {
    *flop = outcome.flops;
  }
}

}  // namespace

// If it cannot be installed, the batch seam still serves or counts the batches.
void InstallDbmProductSeam(const Host& /*host*/) {
  if (Dbm().layouts == nullptr || !dbm::Matrix::IsAvailable() ||
      !AllExist(kMultiply, kNewDistribution))
    return;
  kMultiply.RedirectTo(ServeMultiply);
  kNewDistribution.RedirectTo(NoteDistribution);
  Observe(Symbol::grid_library_init, EnterRoster);
}

}  // namespace rankmux::cp2k
