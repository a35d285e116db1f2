#include "client/cp2k/dbm/recorder.h"

#include <array>
#include <string>
#include <vector>

#include "client/cp2k/dbm/batch_seam.h"
#include "client/cp2k/recording.h"

namespace rankmux::cp2k {

void DbmRecorder::Offer(std::span<const dbm::Task> tasks, double alpha, const dbm::Pack& a,
                        const dbm::Pack& b, void* shard, int options) {
  if (!IsRecording() || tasks.empty() || counted_.exchange(true)) return;
  const std::optional<std::string> label = LabelOfNextProduct(node::Kind::kDbm);
  if (!label) return;

  const dbm::ShardData& real = Dbm().DataOf(shard);
  const int extent = real.extent();
  std::vector<double> c(real.data, real.data + real.size);
  c.resize(extent);

  capture::Capture capture("multiply");
  capture.AddRequest("multiply");
  capture::Safetensors& file = capture.arrays();
  file.Add("tasks", &tasks[0].m, {std::ssize(tasks), 6});
  file.Add("alpha", &alpha, {1});
  file.Add("a", a.data, {a.data_size});
  file.Add("b", b.data, {b.data_size});
  file.Add("c_before", c.data(), {extent});

  std::array<int64_t, 16> stand_in = {};  // For a shard, of which a batch uses only the ShardData.
  Dbm().DataOf(stand_in.data()) = {extent, extent, extent, c.data()};
  original::process_batch(static_cast<int>(tasks.size()), tasks.data(), alpha, &a, &b,
                          stand_in.data(), options);
  file.Add("c_after", c.data(), {extent});
  SaveRecording(capture, *label);
}

}  // namespace rankmux::cp2k
