// Brings the parts of fields into shared memory, and names them in a request.

#ifndef RANKMUX_CLIENT_CP2K_PW_PLACES_H_
#define RANKMUX_CLIENT_CP2K_PW_PLACES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "client/core/group.h"
#include "client/cp2k/pw/part.h"

namespace rankmux::cp2k::pw {

// Where the daemon finds a Part.
struct Place {
  client::Region values;
  Int3 first, extent;
};

// Gives a region to the parts that lie in shared memory already.
void FindInSharedMemory(std::span<Part> parts, const client::Group& group);

// The bytes that the parts without a region take in a buffer.
size_t StagedBytes(std::span<const Part> parts);

// These lay such parts out from the start of the buffer. The first also copies their values there,
// and the second returns the room of each.
void StageInputs(std::span<const Part> parts, std::byte* buffer, const client::Group& group,
                 std::span<Place> places);
std::vector<std::span<double>> StageOutputs(std::span<const Part> parts, std::byte* buffer,
                                            const client::Group& group, std::span<Place> places);

void EncodeSize(const Int3& npts, rankmux_v1_Field* field, upb_Arena* arena);

// Adds `place` to the field's boxes, unless it is empty. Returns the bytes that will cross the bus.
uint64_t AddBox(const Place& place, rankmux_v1_Field* field, upb_Arena* arena);

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_PLACES_H_
