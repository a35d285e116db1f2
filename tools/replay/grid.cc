#include "tools/workloads/grid.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tools/common/ranks.h"
#include "tools/replay/player.h"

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

Playback Play(const Client& client, const GridCapture& capture) {
  return GridPlayer(client, capture).Play();
}

const PlayerRegistration kRegistration("grid", [](const CaptureFile& file) {
  return Player(AsGridCapture(file), Play);
});

}  // namespace
}  // namespace rankmux::tools
