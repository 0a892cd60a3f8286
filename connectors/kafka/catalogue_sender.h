#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "connectors/kafka/event_producer.h"

namespace freshet {

// Puts a catalogue file on the topic `kafka.items`, which it creates if need be. For one thread at a time.
class CatalogueSender {
 public:
  // Reads what earlier files have left on the topic.
  explicit CatalogueSender(const KafkaAccess& access);

  std::vector<std::string> items_sent_before() const;
  // Each row also takes away what only earlier files gave its item, and the others get a tombstone.
  void send(const std::vector<Event>& rows, const std::vector<std::string>& left_out);

 private:
  EventProducer producer_;
  // By item: which fields its rows gave. An attribute has its name, and the others a capital letter.
  std::map<std::string, std::set<std::string>> sent_before_;
};

}  // namespace freshet
