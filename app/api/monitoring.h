#pragma once

#include "app/service/status.h"
#include "connectors/http/server.h"

namespace freshet {

// Probes and metrics use only the service's last status, so they are answered even while the engine's thread is stuck.

// What a probe finds wrong, if anything.
enum class ProbeResult : std::uint8_t { kOk, kStalled, kRejecting, kWaiting, kStarting, kCatchingUp, kStopping };
// Returns a single word that reveals no data, because probes need no token.
std::string_view word_for(ProbeResult result);

ProbeResult liveness_of(const ServiceStatus& status, const HttpSettings& settings);
ProbeResult health_of(const ServiceStatus& status, const HttpSettings& settings);
ProbeResult readiness_of(const ServiceStatus& status, const HttpSettings& settings);

// In Prometheus's text format.
std::string metrics_text(const ServiceStatus& status, const HttpSettings& settings, const HttpCounts& http,
                         std::size_t waiting_queries);
std::string dashboard_status(const ServiceStatus& status, const HttpSettings& settings, bool takes_clicks);

}  // namespace freshet
