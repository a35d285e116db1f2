#include "client/cp2k/sparse/staging.h"

#include <algorithm>
#include <utility>

#include "base/rounding.h"
#include "client/cp2k/sparse/blocks.h"

namespace rankmux::cp2k::sparse {

Layout::Piece Layout::Reserve(size_t bytes) {
  return {std::exchange(bytes_, bytes_ + RoundUp(bytes, 256)), bytes};
}

Layout::Piece Layout::Add(std::span<const int32_t> list) {
  const Piece piece = Reserve(list.size_bytes());
  writers_.emplace_back(
      [=, this] { std::ranges::copy(std::as_bytes(list), (*this)[piece].begin()); });
  return piece;
}

Layout::Blocks Layout::Add(const LocalBlocks& blocks, bool with_values) {
  const std::span<const std::byte> places = std::as_bytes(std::span(blocks.places));
  const Blocks pieces = {Reserve(places.size()),
                         Reserve(with_values ? blocks.num_values() * sizeof(double) : 0)};
  writers_.emplace_back([=, this, &blocks] {
    std::ranges::copy(places, (*this)[pieces.places].begin());
    if (with_values) Pack(blocks, reinterpret_cast<double*>((*this)[pieces.values].data()));
  });
  return pieces;
}

void Layout::Fill(int number) {
  buffer_ = GroupCall::Buffer(bytes_, number);
  for (const auto& write : writers_) write();
}

StagedPanel::StagedPanel(const GroupCall& steps, const Routes& routes, int panel)
    : steps_(steps), routes_(routes), panel_(panel) {
  if (!steps.teams().spans_nodes()) return;
  const int ranks = steps.communicator().size();
  std::vector<Sizes> sizes(ranks);
  incoming_.resize(ranks);
  Communicator::Messages messages(steps.communicator());
  for (const auto& [receiver, reach, destination] : outgoing_) {
    for (int operand = 0; operand < routes.num_operands(); ++operand) {
      const LocalBlocks& section = *routes.SectionFor(panel, operand, destination);
      sizes[receiver][operand][reach] = {section.size(), section.num_values()};
    }
    messages.Send(receiver, std::span(&sizes[receiver], 1));
  }
  for (int sender = 0; sender < ranks; ++sender) {
    if (ReceivesFrom(sender)) messages.Receive(sender, std::span(&incoming_[sender], 1));
  }
  messages.Exchange();
}

std::vector<StagedPanel::Outgoing> StagedPanel::ListOutgoing() const {
  const Teams& teams = steps_.teams();
  std::vector<Outgoing> outgoing;
  for (int node = 0; node < std::ssize(teams.nodes()); ++node) {
    if (node == steps_.team().node) continue;
    outgoing.push_back(
        {teams.ProxyOf(steps_.rank(), node), kSeveralTeams, {node, Routes::kSeveralTeams}});
    for (const int team : teams.nodes()[node].teams)
      outgoing.push_back(
          {Teams::ReceiverAmong(teams[team].ranks, steps_.rank()), kOneTeam, {node, team}});
  }
  return outgoing;
}

bool StagedPanel::ReceivesFrom(int sender) const {
  const int node = steps_.team().node;
  return steps_.teams().NodeOf(sender) != node &&
         (steps_.teams().ProxyOf(sender, node) == steps_.rank() ||
          Teams::ReceiverAmong(steps_.team().ranks, sender) == steps_.rank());
}

void StagedPanel::AddTo(Layout& layout) {
  layout_ = &layout;
  for (int operand = 0; operand < routes_.num_operands(); ++operand) {
    const auto add = [&](Routes::Destination destination) {
      const LocalBlocks* section = routes_.SectionFor(panel_, operand, destination);
      if (!sections_.contains(section))
        sections_[section] = layout.Add(*section, /*with_values=*/true);
    };
    add({steps_.team().node, Routes::kSeveralTeams});
    for (const int team : steps_.node().teams) add({steps_.team().node, team});
    for (const Outgoing& each : outgoing_) add(each.destination);

    for (const Reach reach : {kSeveralTeams, kOneTeam}) {
      Size sum = {};
      for (const Sizes& sizes : incoming_)
        sum = {sum.blocks + sizes[operand][reach].blocks,
               sum.values + sizes[operand][reach].values};
      received_[operand][reach] = {layout.Reserve(sum.blocks * sizeof(rankmux_block)),
                                   layout.Reserve(sum.values * sizeof(double))};
    }
  }
  if (!incoming_.empty()) Communicator::Messages::CheckSpan(layout.Reserve(0).offset);
}

StagedPanel::Parts StagedPanel::PartsFor(const Teams::Team& team, int operand,
                                         const client::Group& group) const {
  operand = std::min(operand, routes_.num_operands() - 1);
  const int number = steps_.teams().TeamOf(team.leader);
  const auto locate = [&](const Layout::Blocks& blocks) {
    return PartRegions::Of(blocks, *layout_, group);
  };
  return {locate(Staged(operand, {team.node, Routes::kSeveralTeams})),
          locate(Staged(operand, {team.node, number})), locate(received_[operand][kSeveralTeams]),
          &team == &steps_.team() ? locate(received_[operand][kOneTeam]) : PartRegions()};
}

void StagedPanel::ExchangeBetweenNodes() const {
  const Teams& teams = steps_.teams();
  if (!teams.spans_nodes() || steps_.failure()) return;
  for (int operand = 0; operand < routes_.num_operands(); ++operand) {
    for (const Reach reach : {kSeveralTeams, kOneTeam}) {
      if (reach == kOneTeam && teams.size() == std::ssize(teams.nodes())) continue;
      Exchange(operand, reach, /*of_values=*/false);
      Exchange(operand, reach, /*of_values=*/true);
    }
  }
}

void StagedPanel::Exchange(int operand, Reach reach, bool of_values) const {
  const auto piece = [&](const Layout::Blocks& blocks) {
    return (*layout_)[of_values ? blocks.values : blocks.places];
  };
  Communicator::Messages messages(steps_.communicator());
  for (const Outgoing& each : outgoing_) {
    if (each.reach == reach) messages.Send(each.receiver, piece(Staged(operand, each.destination)));
  }
  std::span<std::byte> room = piece(received_[operand][reach]);
  steps_.CountNetworkBytes(room.size());
  for (int sender = 0; sender < std::ssize(incoming_); ++sender) {
    const Size& size = incoming_[sender][operand][reach];
    const size_t bytes =
        of_values ? size.values * sizeof(double) : size.blocks * sizeof(rankmux_block);
    messages.Receive(sender, std::exchange(room, room.subspan(bytes)).first(bytes));
  }
  messages.Exchange();
}

}  // namespace rankmux::cp2k::sparse
