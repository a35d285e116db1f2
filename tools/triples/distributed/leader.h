#ifndef RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_LEADER_H_
#define RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_LEADER_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/triples/distributed/message_file.h"
#include "tools/triples/options.h"
#include "tools/triples/result.h"

namespace rankmux::tools {

MessageFile LeaderFile(const TriplesOptions& options);
MessageFile MemberFile(const TriplesOptions& options, int rank);

// What rank 0 does besides being a member: it deals out the parts, and adds them up. See run.h.
class Leader {
 public:
  // `options` must outlive it.
  Leader(const TriplesOptions& options, int ranks);

  // Reads the members' files, and writes its own. Returns the sum once all parts are there, and
  // throws if a rank has failed or stays silent.
  std::optional<Result> Step(double seconds);

  // One of these ends the run for all members. Finish is for a sum that has been printed.
  void Finish() const;
  void Fail(const std::string& cause);

 private:
  // The rank's message if it is for this run, or else an empty object.
  const nlohmann::json& MessageOf(int rank, double seconds);
  void Meet(double seconds);
  void Deal();
  std::optional<Result> Collect(double seconds);

  const TriplesOptions& options_;
  MessageFile file_;
  nlohmann::json message_;
  std::vector<MessageFile> members_;
  std::vector<nlohmann::json> devices_;         // By rank. Null until it has come.
  std::vector<std::optional<Result>> results_;  // By part.
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_LEADER_H_
