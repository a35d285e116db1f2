#include "client/cp2k/sparse/remote_product.h"

#include <algorithm>
#include <optional>

#include "base/rounding.h"
#include "client/calls/sparse.h"
#include "client/core/request.h"

namespace rankmux::cp2k::sparse {
namespace {

using client::Allocated;
using client::Group;
using client::Region;

struct PartRegions {
  Region blocks, values;
};

// What a rank tells the leader. The result may overwrite all of it, so one buffer serves for both.
struct Staged {
  std::array<PartRegions, 3> parts;  // Of A, B and C.
  Region room;
  int64_t share;  // Negative if it owns nothing of C.
};

// What the leader tells each rank.
struct Share {
  uint64_t blocks, values, flops, flops_of_all;
  uint64_t grant;  // Zero if the share lies in its room.
};

// Cuts a buffer into aligned pieces. Without a buffer it only adds up their sizes.
class Layout {
 public:
  Layout(const Group& group, std::byte* buffer) : group_(group), buffer_(buffer) {}

  // fill(values) writes them.
  template <class T, class Fill>
  Region Add(size_t count, Fill fill) {
    const size_t offset = std::exchange(bytes_, bytes_ + RoundUp(count * sizeof(T), 256));
    if (buffer_ == nullptr || count == 0) return {};
    fill(reinterpret_cast<T*>(buffer_ + offset));
    return group_.Locate({buffer_ + offset, count * sizeof(T)});
  }

  template <class T>
  Region Add(std::span<const T> list) {
    return Add<T>(list.size(), [&](T* to) { std::ranges::copy(list, to); });
  }

  PartRegions Add(const LocalBlocks& blocks, bool with_values) {
    return {Add(std::span(blocks.places)), Add<double>(with_values ? blocks.num_values() : 0,
                                                       [&](double* to) { Pack(blocks, to); })};
  }

  size_t bytes() const { return bytes_; }

 private:
  const Group& group_;
  std::byte* const buffer_;
  size_t bytes_ = 0;
};

int NumOwners(const Distribution& axis) {
  return axis.owners.empty() ? 1 : 1 + std::ranges::max(axis.owners);
}

class RemoteProduct {
 public:
  RemoteProduct(const Call& call, const Operands& operands, GroupCall& group)
      : call_(call), operands_(operands), steps_(group) {}

  RemoteResult Run() {
    const std::vector<Staged> staged =
        steps_.Step([&](const Group& group) { return Stage(group); });
    const auto share = steps_.Lead<Share>(
        [&](const Group& group, std::span<Share> shares) { Request(group, staged, shares); });
    RemoteResult result = {.own_flops = share.flops};
    steps_.Step([&](const Group& group) {
      result.blocks = Fetch(group, share, staged[call_.communicator.rank()].share);
      return 0;
    });
    const uint64_t ranks = call_.communicator.size();
    result.flops = static_cast<int64_t>(call_.flop_count == FlopCount::kOfOwnBlocks
                                            ? share.flops
                                            : (share.flops_of_all + ranks - 1) / ranks);
    return result;
  }

 private:
  Staged Stage(const Group& group) {
    Layout measured(group, nullptr);
    LayOut(measured);
    buffer_ = steps_.Buffer(measured.bytes());
    Layout layout(group, buffer_.data());
    Staged staged = LayOut(layout);
    staged.room = group.Locate(buffer_);
    const int row = call_.c->rows.own, column = call_.c->columns.own;
    const bool owns = row >= 0 && row < owner_rows_ && column >= 0 && column < owner_columns_;
    staged.share = owns ? row * owner_columns_ + column : -1;
    return staged;
  }

  Staged LayOut(Layout& layout) {
    if (call_.communicator.is_leader()) {
      sizes_ = {layout.Add(call_.c->row_sizes), layout.Add(call_.inner_sizes()),
                layout.Add(call_.c->column_sizes)};
      owners_ = {layout.Add(call_.c->rows.owners), Region(), layout.Add(call_.c->columns.owners)};
    }
    Staged staged = {};
    staged.parts[0] = layout.Add(operands_.a, true);
    staged.parts[1] =
        call_.b->native == call_.a->native ? staged.parts[0] : layout.Add(operands_.b, true);
    if (call_.keeps_c()) staged.parts[2] = layout.Add(operands_.c, call_.reads_c());
    return staged;
  }

  static void Encode(const PartRegions& regions, rankmux_v1_SparsePart* part, upb_Arena* arena) {
    client::EncodeRegion(regions.blocks,
                         rankmux_v1_SparsePart_mutable_blocks(Allocated(part), arena));
    client::EncodeRegion(regions.values, rankmux_v1_SparsePart_mutable_values(part, arena));
  }

  void Encode(std::span<const Staged> ranks, client::Message& message) const {
    upb_Arena* arena = message.arena.get();
    rankmux_v1_SparseMultiply* out = client::EncodeSparseOptions(call_.options, message);
    if (call_.has_filter) rankmux_v1_SparseMultiply_set_filter_eps(out, call_.options.filter_eps);
    const std::array axes = {rankmux_v1_SparseMultiply_mutable_rows(out, arena),
                             rankmux_v1_SparseMultiply_mutable_inner(out, arena),
                             rankmux_v1_SparseMultiply_mutable_columns(out, arena)};
    const std::array matrices = {rankmux_v1_SparseMultiply_mutable_a(out, arena),
                                 rankmux_v1_SparseMultiply_mutable_b(out, arena),
                                 rankmux_v1_SparseMultiply_mutable_c(out, arena)};
    for (size_t i = 0; i < 3; ++i) {
      client::EncodeRegion(sizes_[i], rankmux_v1_SparseAxis_mutable_sizes(axes[i], arena));
      client::EncodeRegion(owners_[i], rankmux_v1_SparseAxis_mutable_owners(axes[i], arena));
      for (const Staged& rank : ranks)
        Encode(rank.parts[i], rankmux_v1_SparseMatrix_add_parts(matrices[i], arena), arena);
    }
    rankmux_v1_SparseAxis_set_num_owners(axes[0], owner_rows_);
    rankmux_v1_SparseAxis_set_num_owners(axes[2], owner_columns_);

    std::vector<Region> rooms(static_cast<size_t>(owner_rows_) * owner_columns_);
    for (const Staged& rank : ranks) {
      if (rank.share >= 0) rooms[rank.share] = rank.room;
    }
    for (const Region& room : rooms)
      client::EncodeRegion(room, rankmux_v1_SparseMultiply_add_rooms(out, arena));
  }

  void Request(const Group& group, std::span<const Staged> ranks, std::span<Share> shares) {
    client::Message message;
    Encode(ranks, message);
    const client::Reply reply = group.Call(message);
    kept_.emplace(group.client(), rankmux_v1_Reply_handle(reply.get()));
    if (call_.kind == Kind::kDbm) client::CountServed(reply);

    size_t count = 0;
    const rankmux_v1_SparseShare* const* given = rankmux_v1_Reply_shares(reply.get(), &count);
    uint64_t flops = 0, unowned = 0;
    for (const rankmux_v1_SparseShare* share : std::span(given, count)) {
      flops += rankmux_v1_SparseShare_flops(share);
      unowned += rankmux_v1_SparseShare_blocks(share);
    }
    for (size_t rank = 0; rank < ranks.size(); ++rank) {
      shares[rank].flops_of_all = flops;
      if (ranks[rank].share < 0) continue;
      const rankmux_v1_SparseShare* share = given[ranks[rank].share];
      shares[rank] = {
          rankmux_v1_SparseShare_blocks(share), rankmux_v1_SparseShare_values(share),
          rankmux_v1_SparseShare_flops(share), flops,
          rankmux_v1_SparseShare_delivered(share) ? 0 : rankmux_v1_Reply_grant(reply.get())};
      unowned -= shares[rank].blocks;
    }
    if (unowned != 0)
      throw Error(RANKMUX_INVALID_ARGUMENT, "the ranks do not own each block of a product once");
  }

  NewBlocks Fetch(const Group& group, const Share& share, int64_t number) {
    const size_t index_bytes = share.blocks * sizeof(rankmux_block),
                 value_bytes = share.values * sizeof(double);
    if (share.grant != 0) {
      buffer_ = steps_.Buffer(index_bytes + value_bytes);
      PartRegions to = {group.Locate(buffer_.first(index_bytes)),
                        group.Locate(buffer_.subspan(index_bytes, value_bytes))};
      to.blocks.member = to.values.member = 0;  // The rank asks for itself.
      client::Message message;
      auto* out = message.As(rankmux_v1_Request_mutable_fetch_share);
      rankmux_v1_FetchShare_set_grant(out, share.grant);
      rankmux_v1_FetchShare_set_share(out, static_cast<uint32_t>(number));
      Encode(to, rankmux_v1_FetchShare_mutable_to(out, message.arena.get()), message.arena.get());
      group.Call(message);
    }
    return {*call_.c,
            {reinterpret_cast<const rankmux_block*>(buffer_.data()), share.blocks},
            reinterpret_cast<const double*>(buffer_.data() + index_bytes)};
  }

  const Call& call_;
  const Operands& operands_;
  GroupCall& steps_;
  const int owner_rows_ = NumOwners(call_.c->rows), owner_columns_ = NumOwners(call_.c->columns);
  std::span<std::byte> buffer_;

  // The leader's.
  std::array<Region, 3> sizes_, owners_;
  std::optional<client::ScopedHandle> kept_;  // The result, until all ranks have fetched from it.
};

}  // namespace

RemoteResult MultiplyInDaemon(const Call& call, const Operands& operands, GroupCall& group) {
  return RemoteProduct(call, operands, group).Run();
}

}  // namespace rankmux::cp2k::sparse
