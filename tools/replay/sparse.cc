#include "tools/workloads/sparse.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "tools/common/ranks.h"
#include "tools/replay/player.h"

namespace rankmux::tools {
namespace {

// The result's values in the order of the recorded blocks. Throws if the patterns differ, apart
// from blocks without elements.
Doubles InRecordedOrder(const SparseResult& result, const SparseCapture& capture) {
  const auto size_of = [&](rankmux_block block) {
    return static_cast<size_t>(capture.product.row_sizes[block.row]) *
           capture.product.column_sizes[block.column];
  };
  const auto differs = [](const char* who, int row, int column) {
    return Error(RANKMUX_INTERNAL,
                 absl::StrFormat("only the %s has a block at (%d, %d)", who, row, column));
  };
  std::map<std::pair<int, int>, const double*> computed;
  const double* next = result.values.data();
  for (const rankmux_block block : result.blocks) {
    if (size_of(block) > 0)
      computed[{block.row, block.column}] = std::exchange(next, next + size_of(block));
  }
  Doubles values;
  for (const rankmux_block block : capture.result_blocks) {
    if (size_of(block) == 0) continue;
    const auto found = computed.extract({block.row, block.column});
    if (!found) throw differs("capture", block.row, block.column);
    values.insert(values.end(), found.mapped(), found.mapped() + size_of(block));
  }
  if (!computed.empty())
    throw differs("result", computed.begin()->first.first, computed.begin()->first.second);
  return values;
}

Playback Play(const Client& client, const SparseCapture& capture) {
  const double start = Now();
  const StagedProduct staged(client, capture.product);
  const double created = Now();
  const SparseResult result = client.SparseMultiply(staged.desc());
  return {.calls = 1,
          .tasks = result.blocks.size(),
          .seconds = {{"create", created - start}, {"multiply", Now() - created}},
          .computed = {{SparseCapture::kResult, InRecordedOrder(result, capture)}}};
}

const PlayerRegistration kRegistration("sparse", [](const CaptureFile& file) {
  return Player(AsSparseCapture(file), Play);
});

}  // namespace
}  // namespace rankmux::tools
