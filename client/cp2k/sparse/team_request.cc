#include "client/cp2k/sparse/team_request.h"

#include <algorithm>
#include <utility>

#include "client/calls/sparse.h"
#include "client/core/request.h"

namespace rankmux::cp2k::sparse {
namespace {

using client::Allocated;
using client::EncodeRegion;

int IndexOf(std::span<const int32_t> sorted, int32_t value) {
  const auto found = std::ranges::lower_bound(sorted, value);
  return static_cast<int>((found != sorted.end() && *found == value ? found : sorted.end()) -
                          sorted.begin());
}

// Adds a part unless it is empty, and returns its bytes.
uint64_t AddPart(const PartRegions& regions, rankmux_v1_SparseMatrix* matrix, upb_Arena* arena) {
  if (regions.blocks.bytes == 0) return 0;
  rankmux_v1_SparsePart* part = Allocated(rankmux_v1_SparseMatrix_add_parts(matrix, arena));
  EncodeRegion(regions.blocks, rankmux_v1_SparsePart_mutable_blocks(part, arena));
  EncodeRegion(regions.values, rankmux_v1_SparsePart_mutable_values(part, arena));
  return regions.blocks.bytes + regions.values.bytes;
}

}  // namespace

TeamRequest::Axis::Axis(const Distribution& distribution, std::span<const int32_t> own)
    : count(std::max(1, static_cast<int>(own.size()))) {
  owners.reserve(distribution.owners.size());
  for (const int32_t owner : distribution.owners)
    count = std::max(count, 1 + owners.emplace_back(IndexOf(own, owner)));
}

TeamRequest::TeamRequest(const Call& call, const GroupCall& steps,
                         std::span<const Position> positions)
    : call_(call), steps_(steps), positions_(positions) {}

// Another rank may have failed while the daemon was at work.
TeamRequest::~TeamRequest() {
  if (pending_) TryDaemon(call_.kind, [&](const Client& /*client*/) { Await(); });
}

void TeamRequest::AddLists(Layout& layout, std::span<const int32_t> row_counts) {
  layout_ = &layout;
  sizes_ = {layout.Add(call_.c->row_sizes), layout.Add(call_.inner_sizes()),
            layout.Add(call_.c->column_sizes)};
  owners_ = {layout.Add(rows_.owners), {}, layout.Add(columns_.owners)};
  row_counts_ = layout.Add(row_counts);
}

int TeamRequest::ShareOf(int rank) const {
  const auto [row, column] = positions_[rank];
  if (row < 0 || steps_.teams().TeamOf(rank) != steps_.teams().TeamOf(steps_.rank())) return -1;
  return IndexOf(coverage_.rows, row) * columns_.count + IndexOf(coverage_.columns, column);
}

void TeamRequest::Submit(const client::Group& group, std::span<const Staged> ranks,
                         std::span<const int32_t> panels, int panel) {
  if (pending_) Await();
  client::Message message;
  upb_Arena* arena = message.arena.get();
  rankmux_v1_SparseMultiply* out = client::EncodeSparseOptions(call_.options, message);
  if (call_.has_filter) rankmux_v1_SparseMultiply_set_filter_eps(out, call_.options.filter_eps);
  EncodeAxes(group, out, arena);
  EncodeRanks(ranks, panel == 0, out, arena);

  rankmux_v1_SparsePanel* piece = Allocated(rankmux_v1_SparseMultiply_mutable_panel(out, arena));
  rankmux_v1_SparsePanel_set_begin(piece, panels[panel]);
  rankmux_v1_SparsePanel_set_end(piece, panels[panel + 1]);
  rankmux_v1_SparsePanel_set_previous(piece, kept_ != nullptr ? kept_->get() : 0);
  rankmux_v1_SparsePanel_set_has_more(piece, panel + 2 < std::ssize(panels));
  EncodeRegion(group.Locate((*layout_)[row_counts_]),
               rankmux_v1_SparsePanel_mutable_row_counts(piece, arena));
  pending_.emplace(group.Submit(std::move(message)));
}

void TeamRequest::EncodeAxes(const client::Group& group, rankmux_v1_SparseMultiply* out,
                             upb_Arena* arena) const {
  const std::array axes = {rankmux_v1_SparseMultiply_mutable_rows(out, arena),
                           rankmux_v1_SparseMultiply_mutable_inner(out, arena),
                           rankmux_v1_SparseMultiply_mutable_columns(out, arena)};
  for (size_t i = 0; i < axes.size(); ++i) {
    EncodeRegion(group.Locate((*layout_)[sizes_[i]]),
                 rankmux_v1_SparseAxis_mutable_sizes(axes[i], arena));
    EncodeRegion(group.Locate((*layout_)[owners_[i]]),
                 rankmux_v1_SparseAxis_mutable_owners(axes[i], arena));
  }
  rankmux_v1_SparseAxis_set_num_owners(axes[0], rows_.count);
  rankmux_v1_SparseAxis_set_num_owners(axes[2], columns_.count);
}

void TeamRequest::EncodeRanks(std::span<const Staged> ranks, bool is_first,
                              rankmux_v1_SparseMultiply* out, upb_Arena* arena) const {
  const std::array matrices = {rankmux_v1_SparseMultiply_mutable_a(out, arena),
                               rankmux_v1_SparseMultiply_mutable_b(out, arena),
                               rankmux_v1_SparseMultiply_mutable_c(out, arena)};
  std::vector<std::optional<client::Region>> rooms(static_cast<size_t>(rows_.count) *
                                                   columns_.count);
  uint64_t bytes = 0;
  for (size_t i = 0; i < ranks.size(); ++i) {
    const auto& [a, b] = ranks[i].operands;
    for (size_t part = 0; part < a.size(); ++part) {
      bytes += AddPart(a[part], matrices[0], arena);
      const uint64_t of_b = AddPart(b[part], matrices[1], arena);
      if (b[part].blocks != a[part].blocks) bytes += of_b;
    }
    if (is_first) bytes += AddPart(ranks[i].old_c, matrices[2], arena);
    if (const int share = ShareOf(steps_.node().ranks[i]); share >= 0) rooms[share] = ranks[i].room;
  }
  steps_.CountBusBytes(bytes);

  for (const std::optional<client::Region>& room : rooms) {
    EncodeRegion(room.value_or(client::Region()), rankmux_v1_SparseMultiply_add_rooms(out, arena));
    if (steps_.teams().size() > 1 && !rankmux_v1_SparseMultiply_add_unwanted(out, !room, arena))
      throw std::bad_alloc();
  }
}

client::Reply TeamRequest::Await() {
  client::PendingCall pending = std::exchange(pending_, std::nullopt).value();
  client::Reply reply = pending.Await();
  kept_ = std::make_unique<client::ScopedHandle>(pending.client(),
                                                 rankmux_v1_Reply_handle(reply.get()));
  return reply;
}

void TeamRequest::Finish(std::span<Share> shares) {
  const client::Reply reply = Await();
  if (call_.kind == Kind::kDbm) client::CountServed(reply);
  size_t count = 0;
  const rankmux_v1_SparseShare* const* given = rankmux_v1_Reply_shares(reply.get(), &count);
  uint64_t flops = 0, unowned = 0;
  for (const rankmux_v1_SparseShare* share : std::span(given, count)) {
    flops += rankmux_v1_SparseShare_flops(share);
    unowned += rankmux_v1_SparseShare_blocks(share);
    steps_.CountBusBytes(
        8 * (rankmux_v1_SparseShare_blocks(share) + rankmux_v1_SparseShare_values(share)));
  }
  for (int rank = 0; rank < std::ssize(shares); ++rank) {
    shares[rank].flops_of_team = flops;
    const int number = ShareOf(rank);
    if (number < 0) continue;
    const rankmux_v1_SparseShare* share = given[number];
    shares[rank] = {
        static_cast<uint64_t>(number),
        rankmux_v1_SparseShare_blocks(share),
        rankmux_v1_SparseShare_values(share),
        rankmux_v1_SparseShare_flops(share),
        rankmux_v1_SparseShare_delivered(share) ? 0 : rankmux_v1_Reply_grant(reply.get()),
        flops};
    unowned -= shares[rank].blocks;
  }
  if (unowned != 0)
    throw Error(RANKMUX_INVALID_ARGUMENT, "the ranks do not own each block of a product once");
}

}  // namespace rankmux::cp2k::sparse
