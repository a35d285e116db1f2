// The requests for sparse products. The blocks are copied and validated by the engine.

#include <deque>
#include <utility>
#include <vector>

#include "kernels/sparse/engine.h"
#include "kernels/sparse/validation.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

using sparse::Block;
using sparse::Engine;

static_assert(int{v1::Symmetry_MAX} == static_cast<int>(sparse::Symmetry::kAntisymmetric));
static_assert(int{v1::SparseRules_MAX} == static_cast<int>(sparse::Library::kDbmBefore2024Point2));

// A result with shares that are yet to be fetched. Once evicted, it stays on the host.
struct KeptResult final : Resident {
  absl::Status Load(Worker& /*worker*/) override {
    device_bytes = result->device_bytes();
    return absl::OkStatus();
  }
  absl::Status Evict(Worker& worker) override { return worker.engine<Engine>().MoveToHost(result); }

  std::vector<sparse::Share> shares;  // A copy that eviction leaves alone.
  std::unique_ptr<sparse::Result> result;
};

// A request's product, with private copies of the lists that CheckShape reads.
class Arguments {
 public:
  absl::Status Read(const v1::SparseMultiply& request, Operands& operands) {
    if (!v1::SparseRules_IsValid(request.rules()))
      return Invalid("rules is %d, outside 0..%d", request.rules(), v1::SparseRules_MAX);
    product = {.rows = ReadAxis("rows.sizes", request.rows(), operands),
               .inner = ReadAxis("inner.sizes", request.inner(), operands),
               .columns = ReadAxis("columns.sizes", request.columns(), operands),
               .alpha = request.alpha(),
               .beta = request.beta(),
               .retain_sparsity = request.retain_sparsity(),
               .library = static_cast<sparse::Library>(request.rules()),
               .owners = {OneIfZero(request.rows().num_owners()),
                          OneIfZero(request.columns().num_owners()),
                          ReadList("rows.owners", request.rows().owners(), operands),
                          ReadList("columns.owners", request.columns().owners(), operands)}};
    if (request.has_filter_eps()) product.filter_eps = request.filter_eps();
    product.owners.unwanted =
        lists_.emplace_back(request.unwanted().begin(), request.unwanted().end());
    if (const v1::SparsePanel& panel = request.panel(); request.has_panel()) {
      product.panel = {panel.begin(), panel.end(), panel.has_more(),
                       ReadList("panel.row_counts", panel.row_counts(), operands)};
    }
    ASSIGN_OR_RETURN(product.a, ReadMatrix("a", request.a(), operands));
    ASSIGN_OR_RETURN(product.b, ReadMatrix("b", request.b(), operands));
    ASSIGN_OR_RETURN(product.c, ReadMatrix("c", request.c(), operands));
    for (const v1::Region& room : request.rooms())
      rooms.push_back(operands.InSegment<double>("rooms", room));
    RETURN_IF_ERROR(operands.status());
    RETURN_IF_ERROR(CheckShape(product));
    if (std::ssize(rooms) > product.owners.num_shares())
      return Invalid("there are %d rooms, for %d shares", rooms.size(),
                     product.owners.num_shares());
    rooms.resize(product.owners.num_shares());
    return absl::OkStatus();
  }

  sparse::Product product;
  std::shared_ptr<KeptResult> previous;
  std::vector<std::span<double>> rooms;  // A Block takes the place of one double.

 private:
  static int OneIfZero(int count) { return count == 0 ? 1 : count; }

  std::span<const int32_t> ReadList(const char* field, const v1::Region& region,
                                    Operands& operands) {
    return lists_.emplace_back(operands.Copy<int32_t>(field, region, sparse::kMaxAxisBlocks));
  }

  sparse::Axis ReadAxis(const char* field, const v1::SparseAxis& axis, Operands& operands) {
    return {ReadList(field, axis.sizes(), operands), axis.begin(),
            axis.end() != 0 ? std::optional(axis.end()) : std::nullopt};
  }

  static absl::StatusOr<sparse::Matrix> ReadMatrix(const char* field, const v1::SparseMatrix& given,
                                                   Operands& operands) {
    if (!v1::Symmetry_IsValid(given.symmetry()))
      return Invalid("%s: symmetry is %d, outside 0..%d", field, given.symmetry(),
                     v1::Symmetry_MAX);
    sparse::Matrix matrix = {
        {}, static_cast<sparse::Symmetry>(given.symmetry()), given.transposed()};
    for (const v1::SparsePart& part : given.parts()) {
      matrix.parts.push_back({operands.InSegment<const Block>(field, part.blocks()),
                              operands.OnHost(field, part.values(), Access::kRead)});
    }
    return matrix;
  }

  std::deque<std::vector<int32_t>> lists_;
};

class ProductJob final : public RequestJob {
 public:
  ProductJob(Operands operands, Arguments arguments, const RequestContext& context)
      : RequestJob(std::move(operands)),
        arguments_(std::move(arguments)),
        service_(context.service),
        handles_(context.handles) {}

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    auto& engine = worker.engine<Engine>();
    ASSIGN_OR_RETURN(std::unique_ptr<sparse::Result> result, Multiply(engine));
    const bool has_more = arguments_.product.panel.has_more;

    static_assert(sizeof(Block) == sizeof(double));
    reply_.Clear();
    std::vector<sparse::Delivery> deliveries;
    for (int index = 0; index < std::ssize(result->shares); ++index) {
      const auto [blocks, values, flops] = result->shares[index];
      const std::span<double> room = arguments_.rooms[index];
      v1::SparseShare& share = *reply_.add_shares();
      share.set_blocks(blocks);
      share.set_values(values);
      share.set_flops(flops);
      share.set_delivered(!has_more && blocks + values <= room.size());
      if (!share.delivered()) continue;
      deliveries.push_back(
          {index, {reinterpret_cast<Block*>(room.data()), blocks}, room.subspan(blocks, values)});
    }
    kept_->shares = result->shares;

    // The rooms may hold the inputs, so the job must not be repeated from here on.
    own_status_ = engine.Fetch(*result, deliveries);
    if (absl::IsInternal(own_status_)) return own_status_;
    if (deliveries.size() == result->shares.size()) return absl::OkStatus();
    kept_->result = std::move(result);
    is_kept_ = true;
    return kept_->Fetch(worker);
  }

  absl::StatusOr<std::unique_ptr<sparse::Result>> Multiply(Engine& engine) const {
    const KeptResult* previous = arguments_.previous.get();
    if (previous == nullptr) return engine.Multiply(arguments_.product);
    ASSIGN_OR_RETURN(auto result, engine.Continue(arguments_.product, *previous->result));
    for (size_t i = 0; i < result->shares.size(); ++i)
      result->shares[i].flops += previous->shares[i].flops;
    return result;
  }

  absl::StatusOr<v1::Reply> MakeReply() override {
    if (is_kept_) {
      ASSIGN_OR_RETURN(const uint64_t handle, handles_.Add(kept_));
      reply_.set_handle(handle);
      reply_.set_grant(service_.grants().For(kept_));
    }
    return std::move(reply_);
  }

  const Arguments arguments_;
  Service& service_;
  HandleTable& handles_;
  const std::shared_ptr<KeptResult> kept_ = service_.residency().Make<KeptResult>();
  bool is_kept_ = false;
  v1::Reply reply_;
};

class FetchJob final : public RequestJob {
 public:
  FetchJob(Operands operands, std::shared_ptr<KeptResult> kept, const sparse::Delivery& delivery)
      : RequestJob(std::move(operands)), kept_(std::move(kept)), delivery_(delivery) {
    kernel_seconds_ = 0;
  }

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    return worker.engine<Engine>().Fetch(*kept_->result, {&delivery_, 1});
  }

  const std::shared_ptr<KeptResult> kept_;
  const sparse::Delivery delivery_;
};

ReplyOrJob SparseMultiply(const v1::SparseMultiply& request, const RequestContext& context) {
  Operands operands(context.handles, context.group);
  Arguments arguments;
  RETURN_IF_ERROR(arguments.Read(request, operands));
  if (const uint64_t handle = request.panel().previous(); handle != 0) {
    ASSIGN_OR_RETURN(arguments.previous,
                     context.handles.Find<KeptResult>("panel.previous", handle));
    if (arguments.previous->shares.size() != arguments.rooms.size()) {
      return Invalid("panel.previous has %d shares, and this product %d",
                     arguments.previous->shares.size(), arguments.rooms.size());
    }
    arguments.product.beta = 1;
  }
  return std::make_unique<ProductJob>(std::move(operands), std::move(arguments), context);
}

ReplyOrJob FetchShare(const v1::FetchShare& request, const RequestContext& context) {
  auto kept = context.service.grants().Open<KeptResult>(request.grant());
  if (kept == nullptr) {
    return absl::DataLossError(absl::StrFormat(
        "the result with grant %#x was released, or lost when the daemon was restarted",
        request.grant()));
  }
  if (request.share() >= kept->shares.size())
    return Invalid("share is %d, and the result has %d", request.share(), kept->shares.size());
  Operands operands(context.handles, context.group);
  const sparse::Delivery delivery = {
      static_cast<int>(request.share()),
      operands.InSegment<Block>("to.blocks", request.to().blocks()),
      operands.OnHost("to.values", request.to().values(), Access::kOverwrite)};
  RETURN_IF_ERROR(operands.status());
  const sparse::Share& share = kept->shares[request.share()];
  if (delivery.blocks.size() != share.blocks || delivery.values.size() != share.values) {
    return Invalid("to has %d blocks and %d values, and the share has %d and %d",
                   delivery.blocks.size(), delivery.values.size(), share.blocks, share.values);
  }
  return std::make_unique<FetchJob>(std::move(operands), std::move(kept), delivery);
}

const Handlers kHandlers(Engine::kKind, SparseMultiply, FetchShare);

}  // namespace
}  // namespace rankmux::server
