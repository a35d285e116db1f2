#include <algorithm>

#include "tools/capture/formats.h"
#include "tools/capture/safetensors.h"

namespace rankmux::tools {

MultiplyCapture ParseMultiplyCapture(const Safetensors& file) {
  constexpr int64_t kAny = Safetensors::kAny;
  MultiplyCapture capture;
  MultiplyBatch& batch = capture.batch;
  batch.alpha = file.Reals("alpha", {1})[0];
  const std::vector<int32_t> fields = file.Ints("tasks", {kAny, 6});
  for (size_t i = 0; i < fields.size(); i += 6) {
    const int32_t* task = &fields[i];
    batch.tasks.push_back({task[0], task[1], task[2], 0, task[3], task[4], task[5]});
  }

  if (file.Has("lengths") && !file.Has("c_after")) {
    const std::vector<int32_t> lengths = file.Ints("lengths", {3});
    if (std::ranges::min(lengths) < 0) throw BadInput("lengths has a negative element");
    batch.a_length = lengths[0];
    batch.b_length = lengths[1];
    batch.c_length = lengths[2];
    return capture;
  }
  const auto read = [&](const char* name, int64_t length) {
    return (capture.arrays[name] = file.Reals(name, {length})).size();
  };
  batch.a_length = read("a", kAny);
  batch.b_length = read("b", kAny);
  batch.c_length = read("c_before", kAny);
  read("c_after", static_cast<int64_t>(batch.c_length));
  return capture;
}

}  // namespace rankmux::tools
