#ifndef RANKMUX_TOOLS_STATUS_PROMETHEUS_H_
#define RANKMUX_TOOLS_STATUS_PROMETHEUS_H_

#include <string>

#include "nlohmann/json.hpp"

namespace rankmux::tools {

// The result of QueryStatus in Prometheus's text format.
std::string AsPrometheusText(const nlohmann::ordered_json& status);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_STATUS_PROMETHEUS_H_
