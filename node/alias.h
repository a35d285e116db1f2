// A second path to a daemon, for programs and scripts that know it by the name it had in release
// 1.0.0. It is a folder like a device's own, with links for the locks and the sockets. That release
// would refuse a link in place of a folder.

#ifndef RANKMUX_NODE_ALIAS_H_
#define RANKMUX_NODE_ALIAS_H_

#include <string>

namespace rankmux::node {

class Alias {
 public:
  // Makes `path` lead to the device's folder `target`, unless another daemon has taken it, or the
  // system refuses.
  Alias(std::string path, const std::string& target);
  ~Alias();
  Alias(const Alias&) = delete;
  Alias& operator=(const Alias&) = delete;

 private:
  const std::string path_;
  bool is_ours_ = false;
};

bool IsAlias(const std::string& path);

// Removes an alias whose target has gone.
void RemoveIfDangling(const std::string& path);

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_ALIAS_H_
