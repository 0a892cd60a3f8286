#include "app/service/topic_decoder.h"

#include "app/service/reading_rules.h"

namespace freshet {
namespace {

InputSettings without_waiting(InputSettings input) {
  input.registry.waits = false;
  return input;
}

}  // namespace

TopicDecoder::TopicDecoder(const Settings& settings)
    : in_cluster_(settings.cluster.shards > 0),
      catalogue_topic_(settings.kafka.items),
      events_(without_waiting(settings.input), settings.engine.types),
      rows_(without_waiting(settings.items)) {}

Decoded TopicDecoder::decode(const TopicRecord& record, Time now, std::vector<Event>& events) {
  // A row's time is its record's timestamp. In a cluster, no instance's own clock may decide whether that lies in the
  // future.
  if (record.partition->topic == catalogue_topic_)
    return rows_.decode(record.content, in_cluster_ ? record.content.timestamp.value_or(now) : now, events);
  return in_cluster_ ? decode_in_cluster(events_, record.content, now, events)
                     : events_.decode(record.content, now, events);
}

}  // namespace freshet
