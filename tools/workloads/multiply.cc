#include "tools/workloads/multiply.h"

#include <algorithm>

#include "capture/safetensors.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {

using capture::kAny;

MultiplyCapture AsMultiplyCapture(const CaptureFile& source) {
  source.Expect("multiply", "multiply");
  if (source.capture->requests().size() > 1) throw BadInput("it has more than one batch");
  const capture::Safetensors& file = source.capture->arrays();
  MultiplyCapture capture;
  capture.encode = EncoderOf(source.capture);
  MultiplyBatch& batch = capture.batch;
  batch.alpha = file.Read<double>("alpha", {1})[0];
  const std::vector<int32_t> fields = file.Read<int32_t>("tasks", {kAny, 6});
  for (size_t i = 0; i < fields.size(); i += 6) {
    const int32_t* task = &fields[i];
    batch.tasks.push_back({task[0], task[1], task[2], 0, task[3], task[4], task[5]});
  }

  if (file.Has("lengths") && !file.Has("c_after")) {
    const std::vector<int32_t> lengths = file.Read<int32_t>("lengths", {3});
    if (std::ranges::min(lengths) < 0) throw BadInput("lengths has a negative element");
    batch.a_length = lengths[0];
    batch.b_length = lengths[1];
    batch.c_length = lengths[2];
    return capture;
  }
  const auto read = [&](const char* name, int64_t length) {
    return (capture.arrays[name] = file.Read<double>(name, {length})).size();
  };
  batch.a_length = read("a", kAny);
  batch.b_length = read("b", kAny);
  batch.c_length = read("c_before", kAny);
  read("c_after", static_cast<int64_t>(batch.c_length));
  return capture;
}

ResidentBatch::ResidentBatch(const Client& client, const MultiplyBatch& batch)
    : tasks(client.Allocate<rankmux_multiply_task>(batch.tasks.size())),
      a(client.CreateArray(batch.a_length)),
      b(client.CreateArray(batch.b_length)),
      c(client.CreateArray(batch.c_length)) {
  std::ranges::copy(batch.tasks, tasks.begin());
}

}  // namespace rankmux::tools
