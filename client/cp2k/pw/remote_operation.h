#ifndef RANKMUX_CLIENT_CP2K_PW_REMOTE_OPERATION_H_
#define RANKMUX_CLIENT_CP2K_PW_REMOTE_OPERATION_H_

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/pw/level_sum.h"
#include "client/cp2k/pw/operation.h"

namespace rankmux::cp2k::pw {

// The steps of a group call that stage an operation's parts, and have the daemon do it. On several
// nodes, each gets all ranks' inputs, and computes the outputs of its own.
class RemoteOperation final : private FieldEncoder {
 public:
  // `has_table` tells whether each leader has the grid's table of waves. If CP2K `repeats` the
  // call, the results are private copies, which last as long as this object. Otherwise they last
  // until the next group call.
  RemoteOperation(Operation& operation, GroupCall& steps, bool has_table, bool repeats);

  // Collective. The results are empty if the group call has failed.
  Results Run();

  bool has_outputs_on_device() const { return has_outputs_on_device_; }

 private:
  // What each rank tells the leader.
  struct Staged {
    std::array<Place, Operation::kMaxParts> parts;  // The inputs, and then the outputs.
    client::Region slots;

    // On several nodes: its inputs and slots together, and those of the ranks whose proxy it is.
    client::Region sent, received;
  };

  Staged Stage(const client::Group& group);
  size_t SentBytes() const;
  bool IsProxyOf(int rank) const;  // Of another node.
  void ExchangeBetweenNodes();
  Totals Request(const client::Group& group);

  void Input(size_t index, rankmux_v1_Field* field) const override;
  void Output(size_t index, rankmux_v1_Field* field) const override;
  void Encode(const Part& own, size_t place, rankmux_v1_Field* field) const;

  Operation& operation_;
  GroupCall& steps_;
  const bool sends_table_, repeats_;
  std::optional<LevelSum> level_sum_;
  std::vector<uint64_t> sent_bytes_;  // By rank.
  std::span<std::byte> sent_, received_;
  std::vector<Staged> staged_;
  bool has_outputs_on_device_ = false;
  Results results_;
  std::vector<std::vector<double>> copies_;
  upb_Arena* arena_ = nullptr;  // Of the request that is being encoded.
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_REMOTE_OPERATION_H_
