#pragma once

#include "app/service/stored_progress.h"
#include "connectors/kafka/kafka_settings.h"

namespace freshet {

// Keeps the service from wiping another service's lists: it writes a tombstone for every key in its output topic that
// it has no list for. Throws FatalError if the newest list that no checkpoint of this state covers was made from a
// topic that the state neither reads nor has read, unless `accepted` is that DataLossCondition's code.
void refuse_foreign_output(Broker& broker, const KafkaSettings& topics, const CheckpointMetadata& metadata,
                           const std::string& accepted);

}  // namespace freshet
