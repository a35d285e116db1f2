#include "client/cp2k/pw/transform.h"

#include <utility>

namespace rankmux::cp2k::pw {
namespace {

// Returns the term's field, for the caller to fill in.
rankmux_v1_Field* Encode(const Term& term, rankmux_v1_TransformTerm* out, upb_Arena* arena) {
  rankmux_v1_TransformTerm_set_scale(client::Allocated(out), term.scale);
  if (term.derivative) rankmux_v1_TransformTerm_set_derivative(out, *term.derivative);
  return rankmux_v1_TransformTerm_mutable_field(out, arena);
}

}  // namespace

Operation TransformOf(Seam seam, const Grid& grid, std::vector<Term> inputs,
                      std::vector<Term> outputs, double ffts, double grids) {
  Operation operation = {.seam = seam, .grid = grid, .ffts = ffts, .grids = grids};
  for (const Term& input : inputs) operation.inputs.push_back(input.part);
  for (const Term& output : outputs) operation.outputs.push_back(output.part);
  operation.encode = [&grid, inputs = std::move(inputs), outputs = std::move(outputs)](
                         client::Message& message, const FieldEncoder& fields) {
    upb_Arena* arena = message.arena.get();
    auto* out = message.As(rankmux_v1_Request_mutable_transform);
    EncodeReciprocal(grid, out, rankmux_v1_Transform_resize_reciprocal, arena);
    for (size_t i = 0; i < inputs.size(); ++i)
      fields.Input(i, Encode(inputs[i], rankmux_v1_Transform_add_inputs(out, arena), arena));
    for (size_t i = 0; i < outputs.size(); ++i)
      fields.Output(i, Encode(outputs[i], rankmux_v1_Transform_add_outputs(out, arena), arena));
  };
  return operation;
}

}  // namespace rankmux::cp2k::pw
