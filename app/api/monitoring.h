#pragma once

#include "app/service/status.h"
#include "connectors/http/server.h"

namespace freshet {

// What is told from the service's last status alone, so also while the engine's thread is stuck.

// One word for what is wrong, or `ok`. Probes need no token, so the word holds no data.
std::string_view liveness_of(const ServiceStatus& status, const HttpSettings& settings);
std::string_view health_of(const ServiceStatus& status, const HttpSettings& settings);
std::string_view readiness_of(const ServiceStatus& status, const HttpSettings& settings);

// In Prometheus's text format.
std::string metrics_text(const ServiceStatus& status, const HttpSettings& settings, const HttpCounts& http,
                         std::size_t waiting_queries);
std::string dashboard_status(const ServiceStatus& status, const HttpSettings& settings, bool takes_clicks);

}  // namespace freshet
