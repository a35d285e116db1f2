#include "client/cp2k/sparse/remote_product.h"

#include <optional>

#include "client/cp2k/sparse/staging.h"
#include "client/cp2k/sparse/team_request.h"

namespace rankmux::cp2k::sparse {
namespace {

using client::Group;

class RemoteProduct {
 public:
  RemoteProduct(const Call& call, const Operands& operands, const Plan& plan, GroupCall& steps)
      : call_(call), operands_(operands), plan_(plan), steps_(steps) {}

  RemoteResult Run() {
    Prepare();
    std::vector<Share> shares;
    for (int panel = 0; panel < panels_ && !steps_.failure(); ++panel) shares = Compute(panel);
    if (steps_.failure()) return {};

    const Share& own = shares[steps_.teams().TeamOf(steps_.rank())];
    RemoteResult result = {.own_flops = own.flops};
    steps_.Step([&](const Group& group) {
      result.blocks = Fetch(group, own);
      return 0;
    });
    uint64_t flops = 0;
    for (const Share& share : shares) flops += share.flops_of_team;
    const uint64_t ranks = call_.communicator.size();
    result.flops = static_cast<int64_t>(
        call_.flop_count == FlopCount::kOfOwnBlocks ? own.flops : (flops + ranks - 1) / ranks);
    return result;
  }

 private:
  void Prepare() {
    const auto route = [&] {
      routes_.emplace(call_, operands_, steps_.teams(), plan_.positions, plan_.panels);
    };
    if (is_simple_) return route();  // It allocates next to nothing, so it needs no step.
    const bool needs_counts = panels_ > 1 && call_.options.filter_eps > 0;
    steps_.Step([&](const Group& /*group*/) {
      route();
      if (needs_counts) row_counts_ = CountRows(call_, operands_.a);
      return 0;
    });
    if (needs_counts && !steps_.failure()) call_.communicator.Sum(std::span(row_counts_));
  }

  // Returns what each team says, which is nothing before the last panel.
  std::vector<Share> Compute(int panel) {
    StagedPanel operands(steps_, routes_.value(), panel);
    Layout layout;
    std::vector<Staged> staged(steps_.node().teams.size());
    steps_.StepOnNode(
        [&](const Group& /*group*/) {
          if (panel == 0) PlanFirstBuffer();
          operands.AddTo(is_simple_ ? first_ : layout);
          if (panel == 0) first_.Fill(0);
          if (!is_simple_) layout.Fill(1 + panel % 2);
        },
        [&](const Teams::Team& team, const Group& group) {
          Staged& record = staged[team.place];
          record.operands = {operands.PartsFor(team, 0, group), operands.PartsFor(team, 1, group)};
          if (&team != &steps_.team()) return;
          record.old_c = PartRegions::Of(old_c_, first_, group);
          record.room = group.Locate(first_.buffer());
        });
    operands.ExchangeBetweenNodes();
    const std::vector<Staged> ranks = steps_.TellLeaders<Staged>(staged);
    return steps_.Lead<Share>([&](const Group& group, std::span<Share> shares) {
      request_->Submit(group, ranks, plan_.panels, panel);
      if (panel == panels_ - 1) request_->Finish(shares);
    });
  }

  // Buffer 0 has the leader's lists and the old C, and in the end the rank's share of the result.
  // Panels take turns in buffers 1 and 2, so that one is staged while the other is computed.
  void PlanFirstBuffer() {
    if (steps_.is_leader())
      request_.emplace(call_, steps_, plan_.positions).AddLists(first_, row_counts_);
    if (call_.keeps_c()) old_c_ = first_.Add(operands_.c, call_.reads_c());
  }

  NewBlocks Fetch(const Group& group, const Share& share) const {
    const size_t index_bytes = share.blocks * sizeof(rankmux_block),
                 value_bytes = share.values * sizeof(double);
    const std::span<std::byte> buffer =
        share.grant != 0 ? GroupCall::Buffer(index_bytes + value_bytes) : first_.buffer();
    if (share.grant != 0) {
      client::Message message;
      upb_Arena* arena = message.arena.get();
      auto* out = message.As(rankmux_v1_Request_mutable_fetch_share);
      rankmux_v1_FetchShare_set_grant(out, share.grant);
      rankmux_v1_FetchShare_set_share(out, static_cast<uint32_t>(share.number));
      auto* to = client::Allocated(rankmux_v1_FetchShare_mutable_to(out, arena));
      const auto encode = [&](std::span<std::byte> bytes, rankmux_v1_Region* field) {
        client::Region region = group.Locate(bytes);
        region.member = 0;  // The rank asks for itself.
        client::EncodeRegion(region, field);
      };
      encode(buffer.first(index_bytes), rankmux_v1_SparsePart_mutable_blocks(to, arena));
      encode(buffer.subspan(index_bytes, value_bytes),
             rankmux_v1_SparsePart_mutable_values(to, arena));
      group.Call(message);
    }
    return {*call_.c,
            {reinterpret_cast<const rankmux_block*>(buffer.data()), share.blocks},
            reinterpret_cast<const double*>(buffer.data() + index_bytes)};
  }

  const Call& call_;
  const Operands& operands_;
  const Plan& plan_;
  GroupCall& steps_;
  const int panels_ = static_cast<int>(plan_.panels.size()) - 1;

  // With one request, the operands can lie in the first buffer too.
  const bool is_simple_ = steps_.teams().size() == 1 && panels_ == 1;

  std::optional<Routes> routes_;
  std::vector<int32_t> row_counts_;
  Layout first_;
  Layout::Blocks old_c_;
  std::optional<TeamRequest> request_;  // A leader's.
};

}  // namespace

RemoteResult MultiplyInDaemons(const Call& call, const Operands& operands, const Plan& plan,
                               GroupCall& steps) {
  return RemoteProduct(call, operands, plan, steps).Run();
}

}  // namespace rankmux::cp2k::sparse
