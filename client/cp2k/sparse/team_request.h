// What the leader of a team asks of its daemon: one request for each panel.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_TEAM_REQUEST_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_TEAM_REQUEST_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "client/cp2k/sparse/staging.h"

namespace rankmux::cp2k::sparse {

// What a rank tells a leader of its node. Only its own team's leader gets `old_c` and `room`.
struct Staged {
  std::array<StagedPanel::Parts, 2> operands;
  PartRegions old_c;
  client::Region room;  // For its share of the result.
};

// What a leader tells each rank. A rank of another team gets only `flops_of_team`.
struct Share {
  uint64_t number, blocks, values, flops;
  uint64_t grant;  // Zero if the share lies in its room.
  uint64_t flops_of_team;
};

class TeamRequest {
 public:
  TeamRequest(const Call& call, const GroupCall& steps, std::span<const Position> positions);
  ~TeamRequest();
  TeamRequest(const TeamRequest&) = delete;
  TeamRequest& operator=(const TeamRequest&) = delete;

  // Adds the lists that all requests name. Both arguments must outlive this object.
  void AddLists(Layout& layout, std::span<const int32_t> row_counts);

  // Waits for the panel before, and has the daemon start on this one. `ranks` are those of the
  // node.
  void Submit(const client::Group& group, std::span<const Staged> ranks,
              std::span<const int32_t> panels, int panel);

  // Waits for the last panel. The result stays in the daemon while this object lives.
  void Finish(std::span<Share> shares);

 private:
  // The daemon is told only of the team's rows or columns of the grid. One more stands for the
  // rest.
  struct Axis {
    Axis(const Distribution& distribution, std::span<const int32_t> own);

    std::vector<int32_t> owners;
    int count = 1;
  };

  int ShareOf(int rank) const;  // Negative if it has none.
  void EncodeAxes(const client::Group& group, rankmux_v1_SparseMultiply* out,
                  upb_Arena* arena) const;
  void EncodeRanks(std::span<const Staged> ranks, bool is_first, rankmux_v1_SparseMultiply* out,
                   upb_Arena* arena) const;
  client::Reply Await();

  const Call& call_;
  const GroupCall& steps_;
  const std::span<const Position> positions_;
  const Coverage coverage_{steps_.team().ranks, positions_};
  const Axis rows_{call_.c->rows, coverage_.rows}, columns_{call_.c->columns, coverage_.columns};

  const Layout* layout_ = nullptr;
  std::array<Layout::Piece, 3> sizes_, owners_;
  Layout::Piece row_counts_;

  std::optional<client::PendingCall> pending_;
  std::unique_ptr<client::ScopedHandle> kept_;  // The result so far.
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_TEAM_REQUEST_H_
