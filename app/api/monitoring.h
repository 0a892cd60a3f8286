#pragma once

#include "app/service/status.h"
#include "connectors/http/server.h"

namespace freshet {

// What is told from the service's last status alone, so also while the engine's thread is stuck.

// What a probe finds wrong, if anything.
enum class ProbeResult : std::uint8_t { kOk, kStalled, kRejecting, kWaiting, kStarting, kCatchingUp, kStopping };
// Probes need no token, so it is one word that holds no data.
std::string_view word_for(ProbeResult result);

ProbeResult liveness_of(const ServiceStatus& status, const HttpSettings& settings);
ProbeResult health_of(const ServiceStatus& status, const HttpSettings& settings);
ProbeResult readiness_of(const ServiceStatus& status, const HttpSettings& settings);

// In Prometheus's text format.
std::string metrics_text(const ServiceStatus& status, const HttpSettings& settings, const HttpCounts& http,
                         std::size_t waiting_queries);
std::string dashboard_status(const ServiceStatus& status, const HttpSettings& settings, bool takes_clicks);

}  // namespace freshet
