#include "client/cp2k/sparse/routes.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace rankmux::cp2k::sparse {
namespace {

// A stored block as a product uses it: in a row of op(A), or in a column of op(B).
struct Use {
  bool is_of_a;
  int32_t line, inner;
};

template <class Visit>
void ForEachUse(const Call& call, bool is_of_a, rankmux_block place, Visit visit) {
  const bool flips = is_of_a ? call.options.a.transposed != 0 : call.options.b.transposed == 0;
  if (flips) std::swap(place.row, place.column);
  visit(Use{is_of_a, place.row, place.column});
  if ((is_of_a ? call.a : call.b)->symmetry != RANKMUX_GENERAL && place.row != place.column)
    visit(Use{is_of_a, place.column, place.row});
}

}  // namespace

Coverage::Coverage(std::span<const int> ranks, std::span<const Position> positions) {
  std::set<int32_t> of_rows, of_columns;
  for (const int rank : ranks) {
    if (positions[rank].row < 0) continue;
    of_rows.insert(positions[rank].row);
    of_columns.insert(positions[rank].column);
  }
  rows.assign(of_rows.begin(), of_rows.end());
  columns.assign(of_columns.begin(), of_columns.end());
}

std::vector<int32_t> CutIntoPanels(std::span<const int32_t> inner_sizes, int most) {
  const int64_t elements = std::reduce(inner_sizes.begin(), inner_sizes.end(), int64_t{0});
  std::vector<int32_t> starts = {0};
  int64_t before = 0;
  for (int32_t block = 1; block < std::ssize(inner_sizes) && std::ssize(starts) < most; ++block) {
    before += inner_sizes[block - 1];
    if (before * most >= elements * std::ssize(starts)) starts.push_back(block);
  }
  starts.push_back(std::max(1, static_cast<int32_t>(inner_sizes.size())));
  return starts;
}

// Sorts the blocks of one matrix. Those of a rank have few different audiences, so it works out
// the destinations only once for each.
class Routes::Sorter {
 public:
  Sorter(const Call& call, const Teams& teams, std::span<const Position> positions,
         std::span<const int32_t> panels)
      : call_(call), teams_(teams), panels_(panels.size() - 1), panel_of_(panels.back()) {
    for (int team = 0; team < teams.size(); ++team)
      coverages_.emplace_back(teams[team].ranks, positions);
    for (size_t panel = 0; panel < panels_; ++panel)
      std::fill(panel_of_.begin() + panels[panel], panel_of_.begin() + panels[panel + 1], panel);
  }

  Operand Sort(const LocalBlocks& blocks, bool is_a, bool is_b) const {
    std::map<Audience, size_t> audiences;
    const std::vector<Entry> entries = ListEntries(blocks, is_a, is_b, audiences);

    std::map<Destination, std::vector<size_t>> audiences_of;
    for (const auto& [audience, number] : audiences) {
      for (const Destination& destination : DestinationsOf(audience))
        audiences_of[destination].push_back(number);
    }
    Operand operand;
    std::map<std::vector<size_t>, size_t> sections;  // By their audiences.
    std::vector<std::vector<size_t>> sections_of(audiences.size());
    for (const auto& [destination, numbers] : audiences_of) {
      const auto [section, is_new] = sections.try_emplace(numbers, sections.size());
      operand.section_of[destination] = section->second;
      for (size_t i = 0; is_new && i < numbers.size(); ++i)
        sections_of[numbers[i]].push_back(section->second);
    }

    operand.sections.assign(panels_, std::vector<LocalBlocks>(sections.size()));
    for (const auto& [block, panel, audience] : entries) {
      for (const size_t section : sections_of[audience])
        operand.sections[panel][section].Add(blocks.places[block], blocks.values(block));
    }
    return operand;
  }

 private:
  // Who needs a block in one panel: two rows of the grid and two columns, or -1 for fewer.
  using Audience = std::array<int32_t, 4>;

  struct Entry {
    uint32_t block, panel, audience;
  };

  std::vector<Entry> ListEntries(const LocalBlocks& blocks, bool is_a, bool is_b,
                                 std::map<Audience, size_t>& audiences) const {
    std::vector<Entry> entries;
    entries.reserve(blocks.size());
    std::vector<std::pair<uint32_t, Audience>> by_panel;
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      by_panel.clear();
      const auto note = [&](const Use& use) {
        const uint32_t panel = panel_of_[use.inner];
        auto found = std::ranges::find(by_panel, panel, &std::pair<uint32_t, Audience>::first);
        if (found == by_panel.end()) found = by_panel.insert(found, {panel, {-1, -1, -1, -1}});
        int32_t* owners = &found->second[use.is_of_a ? 0 : 2];
        owners[owners[0] < 0 ? 0 : 1] =
            (use.is_of_a ? call_.c->rows : call_.c->columns).owners[use.line];
      };
      if (is_a) ForEachUse(call_, /*is_of_a=*/true, blocks.places[block], note);
      if (is_b) ForEachUse(call_, /*is_of_a=*/false, blocks.places[block], note);
      for (const auto& [panel, audience] : by_panel) {
        const size_t number = audiences.try_emplace(audience, audiences.size()).first->second;
        entries.push_back({block, panel, static_cast<uint32_t>(number)});
      }
    }
    return entries;
  }

  std::vector<Destination> DestinationsOf(const Audience& audience) const {
    const auto needs = [&](int team) {
      const auto& [rows, columns] = coverages_[team];
      using std::ranges::binary_search;
      return binary_search(rows, audience[0]) || binary_search(rows, audience[1]) ||
             binary_search(columns, audience[2]) || binary_search(columns, audience[3]);
    };
    std::vector<Destination> destinations;
    for (int node = 0; node < std::ssize(teams_.nodes()); ++node) {
      const std::vector<int>& teams = teams_.nodes()[node].teams;
      const int64_t count = std::ranges::count_if(teams, needs);
      if (count == 0) continue;
      const bool is_for_one = count == 1 && teams.size() > 1;
      destinations.push_back(
          {node, is_for_one ? *std::ranges::find_if(teams, needs) : kSeveralTeams});
    }
    return destinations;
  }

  const Call& call_;
  const Teams& teams_;
  const size_t panels_;
  std::vector<uint32_t> panel_of_;   // By inner block.
  std::vector<Coverage> coverages_;  // By team.
};

Routes::Routes(const Call& call, const Operands& operands, const Teams& teams,
               std::span<const Position> positions, std::span<const int32_t> panels) {
  const bool has_one_panel = panels.size() == 2;
  // With several panels, a block's uses in A and in B mostly lie in different ones.
  const bool shares_sections = call.is_b_a() && has_one_panel;
  const LocalBlocks& b = call.BlocksOfB(operands);
  if (teams.size() == 1 && has_one_panel) {
    operands_.push_back({.whole = &operands.a});
    if (!shares_sections) operands_.push_back({.whole = &b});
    return;
  }
  const Sorter sorter(call, teams, positions, panels);
  operands_.push_back(sorter.Sort(operands.a, /*is_a=*/true, /*is_b=*/shares_sections));
  if (!shares_sections) operands_.push_back(sorter.Sort(b, /*is_a=*/false, /*is_b=*/true));
}

const LocalBlocks* Routes::SectionFor(int panel, int operand, Destination destination) const {
  const auto& [section_of, sections, whole] = operands_[operand];
  if (whole != nullptr && destination.team == kSeveralTeams) return whole;
  const auto found = section_of.find(destination);
  return found != section_of.end() ? &sections[panel][found->second] : &none_;
}

std::vector<int32_t> CountRows(const Call& call, const LocalBlocks& a) {
  const std::span<const int32_t> sizes = call.inner_sizes();
  const rankmux_sparse_axis& limits = call.options.inner;
  std::vector<bool> is_cut_off(sizes.size());
  for (int64_t block = 0, start = 0; block < std::ssize(sizes); start += sizes[block++]) {
    is_cut_off[block] = (limits.begin > 0 && start + sizes[block] <= limits.begin) ||
                        (limits.end > 0 && start >= limits.end);
  }
  std::vector<int32_t> counts(call.c->row_sizes.size());
  for (const rankmux_block place : a.places) {
    ForEachUse(call, /*is_of_a=*/true, place, [&](const Use& use) {
      if (!is_cut_off[use.inner]) ++counts[use.line];
    });
  }
  return counts;
}

}  // namespace rankmux::cp2k::sparse
