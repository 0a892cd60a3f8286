#pragma once

#include "app/settings/settings.h"
#include "connectors/formats/catalogue_decoder.h"
#include "connectors/kafka/broker.h"

namespace freshet {

// Decodes each record as its topic requires: as events, or as a row of the catalogue. It never waits for the schema
// registry, which would hold up queries. Use it only on the engine's thread.
class TopicDecoder {
 public:
  explicit TopicDecoder(const Settings& settings);

  // Behaves like RecordDecoder::decode.
  Decoded decode(const TopicRecord& record, Time now, std::vector<Event>& events);
  // Reports suspected misreadings of events. Catalogue rows are not covered.
  std::vector<Misreading> new_misreadings(bool at_end) { return events_.new_misreadings(at_end); }

 private:
  const bool in_cluster_;
  const std::string catalogue_topic_;
  RecordDecoder events_;
  CatalogueDecoder rows_;
};

}  // namespace freshet
