// The requests on device arrays, which every back end has.

#include <type_traits>
#include <utility>

#include "server/session/handler.h"
#include "server/session/resident_array.h"

namespace rankmux::server {
namespace {

// Grows an array, copies values into or out of it, or both. It runs alone.
class ArrayJob : public RequestJob {
 public:
  struct Steps {
    uint64_t grow_to = 0;
    uint64_t offset = 0;
    std::span<double> values;
    bool writes = true;  // To the array. Otherwise it is read into `values`.
  };

  ArrayJob(Operands operands, std::shared_ptr<ResidentArray> array, const Steps& steps)
      : RequestJob(std::move(operands)), array_(std::move(array)), steps_(steps) {
    steps.writes ? Writes(array_->order()) : Reads(array_->order());
    Needs(*array_);
    kernel_seconds_ = 0;
  }

 protected:
  const std::shared_ptr<ResidentArray> array_;

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    RETURN_IF_ERROR(array_->Grow(worker, static_cast<int64_t>(steps_.grow_to)));
    ASSIGN_OR_RETURN(const DeviceSpan slice,
                     array_->Slice(worker, steps_.offset, steps_.values.size()));
    if (steps_.values.empty()) return absl::OkStatus();
    return steps_.writes ? worker.arrays->Write(slice, steps_.values)
                         : worker.arrays->Read(slice, steps_.values);
  }

  const Steps steps_;
};

class CreateArrayJob final : public ArrayJob {
 public:
  CreateArrayJob(Operands operands, const Steps& steps, const RequestContext& context)
      : ArrayJob(std::move(operands), context.service.residency().Make<ResidentArray>(), steps),
        handles_(context.handles) {}

 private:
  absl::StatusOr<v1::Reply> MakeReply() override { return ReplyWithHandle(handles_, array_); }

  HandleTable& handles_;
};

absl::Status CheckLength(uint64_t length) {
  if (length <= DeviceArray::kMaxLength) return absl::OkStatus();
  return Invalid("length is %d, and the limit is %d", length, DeviceArray::kMaxLength);
}

ReplyOrJob CreateArray(const v1::CreateArray& request, const RequestContext& context) {
  RETURN_IF_ERROR(CheckLength(request.length()));
  Operands operands(context.handles, context.group);
  const ArrayJob::Steps steps = {
      .grow_to = request.length(),
      .values = operands.OnHost("values", request.values(), Access::kRead)};
  RETURN_IF_ERROR(operands.status());
  return std::make_unique<CreateArrayJob>(std::move(operands), steps, context);
}

ReplyOrJob GrowArray(const v1::GrowArray& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(auto array, context.handles.Find<ResidentArray>("array", request.array()));
  RETURN_IF_ERROR(CheckLength(request.length()));
  return std::make_unique<ArrayJob>(Operands(context.handles), std::move(array),
                                    ArrayJob::Steps{.grow_to = request.length()});
}

template <class Request>
ReplyOrJob CopyValues(const Request& request, const RequestContext& context) {
  constexpr bool kWrites = std::is_same_v<Request, v1::WriteArray>;
  ASSIGN_OR_RETURN(auto array, context.handles.Find<ResidentArray>("array", request.array()));
  Operands operands(context.handles, context.group);
  const ArrayJob::Steps steps = {
      .offset = request.offset(),
      .values =
          operands.OnHost("values", request.values(), kWrites ? Access::kRead : Access::kOverwrite),
      .writes = kWrites};
  RETURN_IF_ERROR(operands.status());
  return std::make_unique<ArrayJob>(std::move(operands), std::move(array), steps);
}

const Handlers kHandlers("", CreateArray, GrowArray, &CopyValues<v1::WriteArray>,
                         &CopyValues<v1::ReadArray>);

}  // namespace
}  // namespace rankmux::server
