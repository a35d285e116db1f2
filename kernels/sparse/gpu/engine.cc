// Computes a product on the device, whole if it fits and else in slabs, and fetches results.

#include "kernels/sparse/engine.h"

#include <vector>

#include "base/status.h"
#include "kernels/backend/shortage.h"
#include "kernels/sparse/gpu/multiplication.h"
#include "kernels/sparse/host_result.h"

namespace rankmux::sparse::gpu {
namespace {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context)
      : resources_{context.device.multiprocessors, context.heartbeat} {}

  absl::StatusOr<std::unique_ptr<Result>> Multiply(const Product& product) override {
    auto whole = MultiplyOnDevice({product, Rules::Of(product)}, resources_);
    if (absl::IsInvalidArgument(whole.status())) {
      RETURN_IF_ERROR(CheckBlocks(product).status());
      return Invalid("the blocks have changed while they were read");
    }
    if (!Shortage::Of(whole.status())) return whole;
    ASSIGN_OR_RETURN(const uint64_t room, RoomForPieces());
    ASSIGN_OR_RETURN(
        HostResult result,
        MultiplyInSlabs(product, room, [&](const Slab& slab) -> absl::StatusOr<HostResult> {
          ASSIGN_OR_RETURN(const auto piece, MultiplyOnDevice(slab, resources_));
          return Download(*piece);
        }));
    return std::make_unique<HostResult>(std::move(result));
  }

  // Whatever goes wrong with the old C on the device is tried again from the host.
  absl::StatusOr<std::unique_ptr<Result>> Continue(Product product, const Result& old_c) override {
    const auto* on_device = dynamic_cast<const DeviceResult*>(&old_c);
    if (const Rules rules = Rules::Of(product); on_device != nullptr && rules.reads_old_c) {
      const Share total = old_c.total();
      product.c.parts = {{{on_device->blocks, total.blocks}, {on_device->values, total.values}}};
      auto result = MultiplyOnDevice({product, rules}, resources_, on_device);
      if (result.ok() || absl::IsInternal(result.status())) return result;
    }
    return Engine::Continue(product, old_c);
  }

  absl::Status Fetch(const Result& result, std::span<const Delivery> deliveries) override {
    const auto* on_device = dynamic_cast<const DeviceResult*>(&result);
    if (on_device == nullptr) {
      static_cast<const HostResult&>(result).Deliver(deliveries);
      return absl::OkStatus();
    }
    std::vector<Share> starts(1);
    for (const Share& share : result.shares)
      starts.push_back({starts.back().blocks + share.blocks, starts.back().values + share.values});
    Copies copies;
    for (const auto& [share, blocks, values] : deliveries) {
      copies.Add(blocks.data(), on_device->blocks + starts[share].blocks, blocks.size());
      copies.Add(values.data(), on_device->values + starts[share].values, values.size());
    }
    resources_.bus.Download(copies);
    return resources_.bus.Synchronize();
  }

  absl::Status MoveToHost(std::unique_ptr<Result>& result) override {
    const auto* on_device = dynamic_cast<const DeviceResult*>(result.get());
    if (on_device == nullptr) return absl::OkStatus();
    ASSIGN_OR_RETURN(HostResult copy, Download(*on_device));
    result = std::make_unique<HostResult>(std::move(copy));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<HostResult> Download(const DeviceResult& result) {
    HostResult copy(static_cast<int>(result.shares.size()));
    for (int share = 0; share < std::ssize(result.shares); ++share) {
      std::vector<Block> blocks(result.shares[share].blocks);
      ASSIGN_OR_RETURN(const std::span<double> values, copy.Allocate(result.shares[share].values));
      const Delivery delivery = {share, blocks, values};
      RETURN_IF_ERROR(Fetch(result, {&delivery, 1}));
      const double* next = values.data();
      for (const Block place : blocks) {
        const HostBlock block = {place, result.row_sizes[place.row],
                                 result.column_sizes[place.column], next};
        copy.Add(share, block);
        next += block.size();
      }
      copy.shares[share].flops = result.shares[share].flops;
    }
    return copy;
  }

  Resources resources_;
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::sparse::gpu
