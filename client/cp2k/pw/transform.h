#ifndef RANKMUX_CLIENT_CP2K_PW_TRANSFORM_H_
#define RANKMUX_CLIENT_CP2K_PW_TRANSFORM_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "client/cp2k/pw/operation.h"

namespace rankmux::cp2k::pw {

// One side of a Transform request; see proto/pw.proto.
struct Term {
  Part part;
  std::optional<int> derivative;
  double scale = 1;
};

// Makes the operation that sends such a request. `ffts` is as in Costs, and so is `grids`, which
// leaves out the levels.
Operation TransformOf(Seam seam, const Grid& grid, std::vector<Term> inputs,
                      std::vector<Term> outputs, double ffts, double grids);

// Takes one of upb's rankmux_v1_*_resize_reciprocal functions.
template <class Request>
void EncodeReciprocal(const Grid& grid, Request* request,
                      double* (*resize)(Request*, size_t, upb_Arena*), upb_Arena* arena) {
  double* next = client::Allocated(resize(request, 9, arena));
  for (const auto& row : grid.Reciprocal()) next = std::ranges::copy(row, next).out;
}

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_TRANSFORM_H_
