#include "tools/workloads/multiply.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "tools/common/ranks.h"
#include "tools/replay/player.h"

namespace rankmux::tools {
namespace {

Playback Play(const Client& client, const MultiplyCapture& capture) {
  const MultiplyBatch& batch = capture.batch;
  const bool has_values = !capture.arrays.empty();
  Playback playback = {has_values ? 1U : 0U, batch.tasks.size()};
  const double start = Now();
  const ResidentBatch resident(client, batch);
  if (has_values) {
    resident.a.Write(capture.arrays.at("a"));
    resident.b.Write(capture.arrays.at("b"));
    resident.c.Write(capture.arrays.at("c_before"));
  }
  const double created = Now();
  for (size_t first = 0; first < batch.tasks.size(); first += RANKMUX_MAX_MULTIPLY_TASKS) {
    const size_t count = std::min<size_t>(RANKMUX_MAX_MULTIPLY_TASKS, batch.tasks.size() - first);
    try {
      resident.c.Multiply(batch.alpha, resident.a, resident.b,
                          std::span(resident.tasks).subspan(first, count));
    } catch (const Error& error) {
      if (first == 0) throw;
      throw Error(error.status(),
                  absl::StrFormat("counting from task %d, %s", first, error.what()));
    }
  }
  if (has_values) resident.c.Read(playback.computed["c_after"] = Doubles(batch.c_length, NAN));
  playback.seconds = {{"create", created - start}, {"multiply", Now() - created}};
  return playback;
}

const PlayerRegistration kRegistration("multiply", [](const CaptureFile& file) {
  return Player(AsMultiplyCapture(file), Play);
});

}  // namespace
}  // namespace rankmux::tools
