#include "client/cp2k/groups/communicator.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <numeric>

#include "client/cp2k/hooks.h"

namespace rankmux::cp2k {
namespace {

// A Fortran routine of MPI. All arguments are pointers, and the last is for an error code. That is
// ignored, since CP2K has MPI's errors end the job or does so itself.
class MpiRoutine {
 public:
  explicit MpiRoutine(const char* name) : address_(FindOutsideShim(name)) {}

  bool exists() const { return address_ != nullptr; }

  template <class... Arguments>
  void operator()(Arguments*... arguments) const {
    int error = 0;
    reinterpret_cast<void (*)(Arguments*..., int*)>(address_)(arguments..., &error);
  }

 private:
  void* const address_;
};

struct Mpi {
  static const Mpi& Get() {
    static const Mpi mpi;
    return mpi;
  }

  const MpiRoutine initialized{"mpi_initialized_"}, comm_rank{"mpi_comm_rank_"},
      comm_size{"mpi_comm_size_"};
  const MpiRoutine comm_group{"mpi_comm_group_"}, translate_ranks{"mpi_group_translate_ranks_"},
      group_free{"mpi_group_free_"};
  const MpiRoutine integer_type{"mpi_type_create_f90_integer_"};
  const MpiRoutine iallgather{"mpi_iallgather_"}, ibcast{"mpi_ibcast_"}, gatherv{"mpi_gatherv_"},
      test{"mpi_test_"};
};

constexpr int kLeader = 0;

const int* Int32() {
  static const int type = [] {
    const int digits = 9;
    int made = 0;
    Mpi::Get().integer_type(&digits, &made);
    return made;
  }();
  return &type;
}

// MPI's own waits spin, and a node usually has no core to spare for the daemon.
void Await(int request) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::array<int, 32> status = {};
  for (int is_done = 0; Mpi::Get().test(&request, &is_done, status.data()), is_done == 0;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 100ms) {
      usleep(100);
    } else if (waited > 20us) {
      sched_yield();
    }
  }
}

}  // namespace

Communicator::Communicator(int fortran_handle) : handle_(fortran_handle) {
  if (!Mpi::Get().comm_size.exists()) return;
  Mpi::Get().comm_rank(&handle_, &rank_);
  Mpi::Get().comm_size(&handle_, &size_);
}

std::optional<Communicator> Communicator::World() {
  constexpr int kInOpenMpi = 0,
                kInMpich = 0x44000000;  // MPICH shares its ABI with Intel's and Cray's.
  const Mpi& mpi = Mpi::Get();
  int is_initialized = 0;
  if (mpi.initialized.exists() && mpi.iallgather.exists()) mpi.initialized(&is_initialized);
  if (is_initialized == 0) return std::nullopt;
  if (FindOutsideShim("ompi_mpi_comm_world") != nullptr) return Communicator(kInOpenMpi);
  if (FindOutsideShim("MPIR_Dup_fn") != nullptr) return Communicator(kInMpich);
  return std::nullopt;
}

// BLACS's functions for C return a communicator of MPI's C interface. That is a pointer in Open
// MPI, and in MPICH the same integer as in Fortran.
std::optional<Communicator> Communicator::OfBlacs(int context) {
  constexpr int kSystemContext = 10;
  static const auto kGet =
      reinterpret_cast<void (*)(int, int, int*)>(FindOutsideShim("Cblacs_get"));
  static const auto kToMpi =
      reinterpret_cast<intptr_t (*)(int)>(FindOutsideShim("Cblacs2sys_handle"));
  static const auto kToFortran = reinterpret_cast<int (*)(intptr_t)>(
      FindOutsideShim("ompi_mpi_comm_world") != nullptr ? FindOutsideShim("MPI_Comm_c2f")
                                                        : nullptr);
  static const bool kIsKnownMpi = World().has_value();
  if (kGet == nullptr || kToMpi == nullptr || !kIsKnownMpi) return std::nullopt;
  int system_context = 0;
  kGet(context, kSystemContext, &system_context);
  const intptr_t native = kToMpi(system_context);
  return Communicator(kToFortran != nullptr ? kToFortran(native) : static_cast<int>(native));
}

std::vector<int> Communicator::RanksIn(const Communicator& other) const {
  const Mpi& mpi = Mpi::Get();
  std::vector<int> here(size_), there(size_);
  std::iota(here.begin(), here.end(), 0);
  int own_group = 0, other_group = 0;
  mpi.comm_group(&handle_, &own_group);
  mpi.comm_group(&other.handle_, &other_group);
  mpi.translate_ranks(&own_group, &size_, here.data(), &other_group, there.data());
  mpi.group_free(&own_group);
  mpi.group_free(&other_group);
  return there;
}

void Communicator::AllGather(const void* own, void* all, int words) const {
  if (size_ == 1) {
    std::memcpy(all, own, words * sizeof(int32_t));
    return;
  }
  int request = 0;
  Mpi::Get().iallgather(own, &words, Int32(), all, &words, Int32(), &handle_, &request);
  Await(request);
}

void Communicator::Broadcast(void* data, int words) const {
  if (size_ == 1) return;
  int request = 0;
  Mpi::Get().ibcast(data, &words, Int32(), &kLeader, &handle_, &request);
  Await(request);
}

void Communicator::Sum(std::span<double> values) const {
  const size_t most = std::max(1, (1 << 20) / size_);  // So that `all` takes at most 8 MiB.
  std::vector<double> all(std::min(most, values.size()) * size_);
  for (size_t count = 0; !values.empty(); values = values.subspan(count)) {
    count = std::min(most, values.size());
    AllGather(values.data(), all.data(), WordsIn<double>() * static_cast<int>(count));
    std::fill_n(values.begin(), count, 0);
    for (size_t i = 0; i < count * size_; ++i) values[i % count] += all[i];
  }
}

void Communicator::Gather(const void* own, void* all, const std::vector<int>& words,
                          const std::vector<int>& starts) const {
  if (size_ > 1) {
    Mpi::Get().gatherv(own, &words[rank_], Int32(), all, words.data(), starts.data(), Int32(),
                       &kLeader, &handle_);
  } else if (words[0] > 0) {
    std::memcpy(all, own, words[0] * sizeof(int32_t));
  }
}

}  // namespace rankmux::cp2k
