// Lays out a rank's blocks in shared memory, and brings those of other nodes there.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_STAGING_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_STAGING_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/sparse/routes.h"

namespace rankmux::cp2k::sparse {

// Plans the pieces of a buffer before its size is known.
class Layout {
 public:
  struct Piece {
    size_t offset = 0, bytes = 0;
  };
  struct Blocks {
    Piece places, values;
  };

  // The data that Add is given must stay valid until Fill.
  Piece Add(std::span<const int32_t> list);
  Blocks Add(const LocalBlocks& blocks, bool with_values);
  Piece Reserve(size_t bytes);

  // Gets the GroupCall::Buffer of this number, and writes the pieces.
  void Fill(int number);

  std::span<std::byte> buffer() const { return buffer_; }
  std::span<std::byte> operator[](Piece piece) const {
    return buffer_.subspan(piece.offset, piece.bytes);
  }

 private:
  size_t bytes_ = 0;
  std::vector<std::function<void()>> writers_;
  std::span<std::byte> buffer_;
};

// The regions of a SparsePart.
struct PartRegions {
  static PartRegions Of(const Layout::Blocks& blocks, const Layout& layout,
                        const client::Group& group) {
    return {group.Locate(layout[blocks.places]), group.Locate(layout[blocks.values])};
  }

  client::Region blocks, values;
};

// One panel of a product's operands. All ranks call its methods in this order.
class StagedPanel {
 public:
  // What a rank holds for a team, of one operand: its own blocks and those that it has received,
  // each for several teams and for this one alone.
  using Parts = std::array<PartRegions, 4>;

  // Collective: the ranks tell each other how much will come.
  StagedPanel(const GroupCall& steps, const Routes& routes, int panel);

  // For a step. The layout must outlive this object, and be filled before the rest is called.
  void AddTo(Layout& layout);
  Parts PartsFor(const Teams::Team& team, int operand, const client::Group& group) const;

  // Collective.
  void ExchangeBetweenNodes() const;

 private:
  // A section goes to one rank of its destination.
  enum Reach : uint8_t { kSeveralTeams, kOneTeam, kReaches };

  struct Size {
    uint64_t blocks, values;
  };
  using Sizes = std::array<std::array<Size, kReaches>, 2>;  // By operand.

  struct Outgoing {
    int receiver;
    Reach reach;
    Routes::Destination destination;
  };

  std::vector<Outgoing> ListOutgoing() const;
  bool ReceivesFrom(int sender) const;
  const Layout::Blocks& Staged(int operand, Routes::Destination destination) const {
    return sections_.at(routes_.SectionFor(panel_, operand, destination));
  }
  void Exchange(int operand, Reach reach, bool of_values) const;

  const GroupCall& steps_;
  const Routes& routes_;
  const int panel_;
  const std::vector<Outgoing> outgoing_ = ListOutgoing();
  std::vector<Sizes> incoming_;  // By sender. Empty on one node.

  const Layout* layout_ = nullptr;
  std::map<const LocalBlocks*, Layout::Blocks> sections_;
  std::array<std::array<Layout::Blocks, kReaches>, 2> received_ = {};  // By operand.
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_STAGING_H_
