// Which of a rank's blocks go where, when several daemons share a product.
//
// A team needs the rows of op(A) and the columns of op(B) in which its ranks hold blocks of C. The
// inner axis is cut into panels. For each panel, a rank sorts its blocks into sections: for each
// node one that several of its teams need, and one for each team with what only that needs. So no
// node gets a block twice for the same use.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_ROUTES_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_ROUTES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "client/cp2k/groups/teams.h"
#include "client/cp2k/sparse/call.h"

namespace rankmux::cp2k::sparse {

// A rank's place in the grid that C is dealt out to. Negative if it owns nothing.
struct Position {
  int32_t row, column;
};

// The rows and columns of that grid in which some ranks lie, sorted.
struct Coverage {
  Coverage(std::span<const int> ranks, std::span<const Position> positions);

  std::vector<int32_t> rows, columns;
};

// The first block of each panel, and the end. Each has a block, and about as many elements.
std::vector<int32_t> CutIntoPanels(std::span<const int32_t> inner_sizes, int most);

class Routes {
 public:
  static constexpr int kSeveralTeams = -1;

  struct Destination {
    auto operator<=>(const Destination&) const = default;

    int node, team;
  };

  // `operands` must outlive this object.
  Routes(const Call& call, const Operands& operands, const Teams& teams,
         std::span<const Position> positions, std::span<const int32_t> panels);

  // One if the same sections serve for A and B, and else two.
  int num_operands() const { return static_cast<int>(operands_.size()); }

  // Never null. Destinations that get the same blocks get the same object.
  const LocalBlocks* SectionFor(int panel, int operand, Destination destination) const;

 private:
  struct Operand {
    std::map<Destination, size_t> section_of;
    std::vector<std::vector<LocalBlocks>> sections;  // By panel.
    const LocalBlocks* whole = nullptr;              // In place of those, for a single daemon.
  };
  class Sorter;

  std::vector<Operand> operands_;
  const LocalBlocks none_;
};

// How many of this rank's blocks count for each row of op(A).
std::vector<int32_t> CountRows(const Call& call, const LocalBlocks& a);

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_ROUTES_H_
