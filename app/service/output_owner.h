#pragma once

#include "app/service/stored_progress.h"
#include "connectors/kafka/kafka_settings.h"

namespace freshet {

// A service gives a tombstone to every key of its output that it has no list for, so on another's topic it would wipe
// that one's lists. Throws FatalError if the newest list that the state does not vouch for was made from a topic that
// the state neither reads nor has read, unless `accepted` is that Mishap's code.
void refuse_foreign_output(Broker& broker, const KafkaSettings& topics, const CheckpointMetadata& metadata,
                           const std::string& accepted);

}  // namespace freshet
