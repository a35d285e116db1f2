#ifndef RANKMUX_CLIENT_CP2K_GROUPS_COMMUNICATOR_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_COMMUNICATOR_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

namespace rankmux::cp2k {

// A communicator of CP2K's. It is reached through the Fortran bindings of the MPI that CP2K has
// loaded, which need no header and are the same in all of them. In a build without MPI it has one
// rank.
class Communicator {
 public:
  // These send no message.
  explicit Communicator(int fortran_handle);
  static Communicator Alone() { return {}; }   // This rank by itself.
  static std::optional<Communicator> World();  // Empty before MPI_Init, and for an unknown MPI.
  static std::optional<Communicator> OfBlacs(int context);  // Of all ranks in that grid.
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_leader() const { return rank_ == 0; }  // Of the collectives below, not of a team.
  std::vector<int> RanksIn(const Communicator& other) const;  // Negative for those not in it.

  // A rank that waits yields its core to the daemon. With kLong it also sleeps, after 0.1 s.
  enum class Wait : uint8_t { kShort, kLong };
  class Messages;

  // These are collective.
  template <class T>
  std::vector<T> AllGather(const T& own) const {
    std::vector<T> all(size_);
    AllGather(&own, all.data(), WordsIn<T>());
    return all;
  }

  template <class T>
  void Broadcast(std::span<T> from_leader) const {
    Broadcast(from_leader.data(), WordsIn<T>() * static_cast<int>(from_leader.size()));
  }

  // Adds up the values of all ranks, in the order of the ranks, so that all get the same bits.
  template <class T>
  void Sum(std::span<T> values) const;  // For doubles and int32_t.

  // The leader gets the values of all ranks end to end. REQUIRES: they take less than 8 GiB.
  template <class T>
  std::vector<T> Concatenate(std::span<const T> own) const {
    const std::vector<int> words = AllGather(WordsIn<T>() * static_cast<int>(own.size()));
    std::vector<int> starts = {0};
    for (const int count : words) starts.push_back(starts.back() + count);
    std::vector<T> all(is_leader() ? starts.back() / WordsIn<T>() : 0);
    Gather(own.data(), all.data(), words, starts);
    return all;
  }

 private:
  Communicator() = default;

  template <class T>
  static constexpr int WordsIn() {
    constexpr size_t kWordBytes = sizeof(int32_t);
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) % kWordBytes == 0);
    return sizeof(T) / kWordBytes;
  }

  void AllGather(const void* own, void* all, int words) const;
  void Broadcast(void* data, int words) const;
  void Gather(const void* own, void* all, const std::vector<int>& words,
              const std::vector<int>& starts) const;

  int handle_ = 0;
  int rank_ = 0, size_ = 1;
};

// One collective, in which each rank sends at most one message to each other. A receiver must name
// its exact size, which is a multiple of four bytes.
class Communicator::Messages {
 public:
  // All that a rank sends must lie in one buffer, and likewise all that it receives. This throws if
  // one of so many bytes is too large.
  static void CheckSpan(size_t bytes);

  explicit Messages(const Communicator& communicator)
      : communicator_(communicator), sent_(communicator.size()), received_(communicator.size()) {}

  template <class T>
  void Send(int rank, std::span<T> values) {
    sent_[rank] = std::as_bytes(values);
  }
  template <class T>
  void Receive(int rank, std::span<T> values) {
    received_[rank] = std::as_writable_bytes(values);
  }

  void Exchange(Wait wait = Wait::kShort) const;

 private:
  const Communicator& communicator_;
  std::vector<std::span<const std::byte>> sent_;
  std::vector<std::span<std::byte>> received_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_COMMUNICATOR_H_
