#include "tools/player.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "tools/mock_rank.h"
#include "tools/ranks.h"

namespace rankmux::tools {
namespace {

class GridPlayer {
 public:
  GridPlayer(const Client& client, const GridCapture& capture)
      : client_(client), capture_(capture) {}

  Playback Play() && {
    const double start = Now();
    const TaskList list = CreateTaskList(client_, capture_);
    playback_.seconds["create"] = Now() - start;

    for (const RecordedCollocate& call : capture_.collocates) {
      CollocateArgs args = {call.func, Input(call.pab)};
      for (const std::string& grid : call.grids) args.grids.push_back(Output(grid));
      Run("collocate", [&] { list.Collocate(args); });
    }
    for (const RecordedIntegrate& call : capture_.integrates) {
      IntegrateArgs args = {call.compute_tau,    {},
                            Output(call.hab),    Input(call.pab),
                            Output(call.forces), Output(call.virial)};
      for (const std::string& grid : call.grids) args.grids.push_back(Input(grid));
      Run("integrate", [&] { list.Integrate(args); });
    }
    return std::move(playback_);
  }

 private:
  std::span<const double> Input(const std::string& name) {
    if (name.empty()) return {};
    const Doubles& values = capture_.arrays.at(name);
    const Buffer& buffer = inputs_.emplace_back(client_.Allocate(values.size()));
    std::ranges::copy(values, buffer.begin());
    return buffer;
  }

  std::span<double> Output(const std::string& name) {
    if (name.empty()) return {};
    const Buffer& buffer =
        outputs_.emplace(name, client_.Allocate(capture_.arrays.at(name).size())).first->second;
    std::ranges::fill(buffer, NAN);  // What the daemon does not overwrite must not pass.
    return buffer;
  }

  template <class Call>
  void Run(const char* kind, Call call) {
    const double start = Now();
    call();
    playback_.seconds[kind] += Now() - start;
    for (const auto& [name, buffer] : outputs_)
      playback_.computed[name] = {buffer.begin(), buffer.end()};
    inputs_.clear();
    outputs_.clear();
  }

  const Client& client_;
  const GridCapture& capture_;
  std::vector<Buffer> inputs_;
  std::map<std::string, Buffer> outputs_;
  Playback playback_ = {capture_.collocates.size() + capture_.integrates.size(),
                        capture_.tasks.size()};
};

}  // namespace

Playback Play(const Client& client, const GridCapture& capture) {
  return GridPlayer(client, capture).Play();
}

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

}  // namespace rankmux::tools
