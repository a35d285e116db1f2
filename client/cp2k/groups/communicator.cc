#include "client/cp2k/groups/communicator.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <numeric>
#include <string>

#include "client/cp2k/hooks.h"
#include "rankmux/error.h"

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
      ialltoallv{"mpi_ialltoallv_"}, test{"mpi_test_"};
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
void Await(int request, Communicator::Wait wait = Communicator::Wait::kLong) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  std::array<int, 32> status = {};
  for (int is_done = 0; Mpi::Get().test(&request, &is_done, status.data()), is_done == 0;) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > 100ms && wait == Communicator::Wait::kLong) {
      usleep(100);
    } else if (waited > 20us) {
      sched_yield();
    }
  }
}

// Messages as MPI_Alltoallv takes them: counts and starts in 32-bit words, from the lowest address.
template <class Byte>
struct Vector {
  explicit Vector(const std::vector<std::span<Byte>>& messages) {
    for (const std::span<Byte> message : messages) {
      if (!message.empty() && (base == nullptr || message.data() < base)) base = message.data();
    }
    for (const std::span<Byte> message : messages) {
      counts.push_back(static_cast<int>(message.size() / sizeof(int32_t)));
      starts.push_back(
          message.empty() ? 0 : static_cast<int>((message.data() - base) / sizeof(int32_t)));
    }
    if (base == nullptr) base = reinterpret_cast<Byte*>(counts.data());  // Some refuse null.
  }

  Byte* base = nullptr;
  std::vector<int> counts, starts;
};

}  // namespace

void Communicator::Messages::CheckSpan(size_t bytes) {
  constexpr size_t kMost = sizeof(int32_t) * INT32_MAX;
  if (bytes <= kMost) return;
  throw Error(RANKMUX_RESOURCE_EXHAUSTED, "a rank would exchange " + std::to_string(bytes) +
                                              " bytes at once, and the limit is " +
                                              std::to_string(kMost));
}

void Communicator::Messages::Exchange(Wait wait) const {
  if (communicator_.size_ == 1) {
    std::ranges::copy(sent_[0], received_[0].begin());
    return;
  }
  const Vector out(sent_);
  const Vector in(received_);
  int request = 0;
  Mpi::Get().ialltoallv(out.base, out.counts.data(), out.starts.data(), Int32(), in.base,
                        in.counts.data(), in.starts.data(), Int32(), &communicator_.handle_,
                        &request);
  Await(request, wait);
}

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

// Each rank adds up one piece.
template <class T>
void Communicator::Sum(std::span<T> values) const {
  const size_t each = (values.size() + size_ - 1) / size_;
  std::vector<T> whole(each * size_), pieces(whole.size());
  std::ranges::copy(values, whole.begin());
  Messages messages(*this);
  for (int rank = 0; rank < size_; ++rank) {
    messages.Send(rank, std::span(whole).subspan(rank * each, each));
    messages.Receive(rank, std::span(pieces).subspan(rank * each, each));
  }
  messages.Exchange();
  for (size_t i = each; i < pieces.size(); ++i) pieces[i % each] += pieces[i];
  if (each > 0) AllGather(pieces.data(), whole.data(), WordsIn<T>() * static_cast<int>(each));
  std::copy_n(whole.begin(), values.size(), values.begin());
}
template void Communicator::Sum(std::span<double>) const;
template void Communicator::Sum(std::span<int32_t>) const;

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
