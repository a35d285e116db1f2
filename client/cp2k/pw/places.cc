#include "client/cp2k/pw/places.h"

#include <algorithm>
#include <vector>

#include "base/rounding.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k::pw {
namespace {

using client::Allocated;

template <class Message>
void EncodeTriple(const Int3& values, Message* message,
                  int32_t* (*resize)(Message*, size_t, upb_Arena*), upb_Arena* arena) {
  std::ranges::copy(values, Allocated(resize(Allocated(message), 3, arena)));
}

}  // namespace

void FindInSharedMemory(std::span<Part> parts, const client::Group& group) {
  for (Part& part : parts) {
    const std::span<const std::byte> values = std::as_bytes(part.values);
    if (!part.region && !values.empty() && OwnClient().get()->heap.Find(values))
      part.region = group.Locate(values);
  }
}

size_t StagedBytes(std::span<const Part> parts) {
  size_t bytes = 0;
  for (const Part& part : parts) bytes += part.region ? 0 : RoundUp(part.values.size_bytes(), 256);
  return bytes;
}

std::vector<std::span<double>> StageOutputs(std::span<const Part> parts, std::byte* buffer,
                                            const client::Group& group, std::span<Place> places) {
  std::vector<std::span<double>> rooms;
  for (size_t i = 0; i < parts.size(); buffer += StagedBytes(parts.subspan(i++, 1))) {
    const Part& part = parts[i];
    const auto room =
        rooms.emplace_back(reinterpret_cast<double*>(buffer), part.region ? 0 : part.values.size());
    places[i] = {part.region.value_or(group.Locate(std::as_bytes(room))), part.first, part.extent};
  }
  return rooms;
}

void StageInputs(std::span<const Part> parts, std::byte* buffer, const client::Group& group,
                 std::span<Place> places) {
  const std::vector<std::span<double>> rooms = StageOutputs(parts, buffer, group, places);
  for (size_t i = 0; i < parts.size(); ++i)
    CopyValues(parts[i].values.first(rooms[i].size()), rooms[i]);
}

void EncodeSize(const Int3& npts, rankmux_v1_Field* field, upb_Arena* arena) {
  EncodeTriple(npts, field, rankmux_v1_Field_resize_npts, arena);
}

uint64_t AddBox(const Place& place, rankmux_v1_Field* field, upb_Arena* arena) {
  if (place.values.bytes == 0) return 0;
  rankmux_v1_Box* box = rankmux_v1_Field_add_boxes(field, arena);
  EncodeTriple(place.first, box, rankmux_v1_Box_resize_first, arena);
  EncodeTriple(place.extent, box, rankmux_v1_Box_resize_extent, arena);
  client::EncodeRegion(place.values, rankmux_v1_Box_mutable_values(box, arena));
  return place.values.is_array != 0 ? 0 : place.values.bytes;
}

}  // namespace rankmux::cp2k::pw
