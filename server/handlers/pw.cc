// The requests for tables of waves, and for transforms.

#include <utility>
#include <vector>

#include "kernels/pw/engine.h"
#include "kernels/pw/validation.h"
#include "server/handlers/fields.h"

namespace rankmux::server {
namespace {

class TransformJob final : public FieldJob {
 public:
  TransformJob(FieldReader reader, pw::Transform transform)
      : FieldJob(std::move(reader)), transform_(std::move(transform)) {}

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    RETURN_IF_ERROR(Place(worker));
    return worker.engine<pw::Engine>().Run(transform_);
  }

  const pw::Transform transform_;
};

ReplyOrJob CreateWaves(const v1::CreateWaves& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(const pw::Int3 size, DecodeInt3("npts", request.npts()));
  Operands operands(context.handles, context.group);
  std::vector<std::span<const int32_t>> slots;
  for (const v1::Region& list : request.slots())
    slots.push_back(operands.InSegment<const int32_t>("slots", list));
  RETURN_IF_ERROR(operands.status());
  ASSIGN_OR_RETURN(pw::Waves waves, pw::Waves::Create(size, slots));
  return ReplyWithHandle(context.handles,
                         context.service.residency().Make<ResidentWaves>(std::move(waves)));
}

ReplyOrJob Transform(const v1::Transform& request, const RequestContext& context) {
  FieldReader reader(context);
  const auto read = [&](const char* name, const auto& messages, Access access,
                        std::vector<pw::Term>& terms) {
    terms.reserve(messages.size());
    for (const v1::TransformTerm& message : messages) {
      pw::Term& term = terms.emplace_back();
      if (message.has_scale()) term.scale = message.scale();
      if (message.has_derivative()) term.derivative = message.derivative();
      if (message.has_derivative() && request.reciprocal().empty())
        return Invalid("%s has a derivative, which needs reciprocal", name);
      RETURN_IF_ERROR(reader.Read(name, message.field(), access, term.field));
    }
    return absl::OkStatus();
  };
  pw::Transform transform;
  ASSIGN_OR_RETURN(transform.reciprocal, DecodeReciprocal(request.reciprocal()));
  RETURN_IF_ERROR(read("inputs", request.inputs(), Access::kRead, transform.inputs));
  RETURN_IF_ERROR(read("outputs", request.outputs(), Access::kOverwrite, transform.outputs));
  RETURN_IF_ERROR(pw::Check(transform));
  return std::make_unique<TransformJob>(std::move(reader), std::move(transform));
}

const Handlers kHandlers(pw::Engine::kKind, CreateWaves, Transform);

}  // namespace
}  // namespace rankmux::server
