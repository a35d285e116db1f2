#ifndef RANKMUX_SERVER_HANDLERS_TEST_MEMBER_H_
#define RANKMUX_SERVER_HANDLERS_TEST_MEMBER_H_

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "server/session/test_client.h"

namespace rankmux::server {

// For tests: a session in a group. Its regions are in text format.
class Member {
 public:
  explicit Member(Service& service) : client(service) {}

  v1::Reply Join(uint64_t grant) {
    v1::Reply reply = client.Ask(absl::StrFormat("join_group { grant: %d }", grant));
    number_ = reply.member();
    return reply;
  }

  template <class T>
  std::string Put(const std::vector<T>& values) {
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                                 values.size() * sizeof(T));
    segment_ = client.Make(absl::StrFormat("create_segment { bytes: %d }", bytes.size()));
    client.Make(absl::StrFormat("write_segment { segment: %d data: '%s' }", segment_,
                                absl::CEscape(bytes)));
    return absl::StrFormat("{ segment: %d bytes: %d member: %d }", segment_, bytes.size(), number_);
  }

  // From the segment of the last Put.
  template <class T>
  std::vector<T> Get(size_t offset, size_t count) {
    const std::string request =
        absl::StrFormat("read_segment { region { segment: %d offset: %d bytes: %d } }", segment_,
                        offset, count * sizeof(T));
    const std::string bytes = client.Ask(request).data();
    std::vector<T> values(count);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  TestClient client;

 private:
  uint32_t number_ = 0;
  uint64_t segment_ = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_HANDLERS_TEST_MEMBER_H_
