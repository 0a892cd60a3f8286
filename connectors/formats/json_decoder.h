#pragma once

#include "connectors/formats/envelope.h"
#include "connectors/formats/event_builder.h"

namespace freshet {

// Turns a JSON record, from a topic or a file, into events. For one thread at a time.
class JsonDecoder {
 public:
  JsonDecoder(const InputSettings& settings, const EventTypes& types, Content content);

  // Whether the settings read this record's key.
  bool wants_key(std::string_view json) const;

  // Appends all of the record's events or none. `key_json` is the record's key as a JSON value, or empty.
  Verdict decode(std::string_view json, std::string_view key_json, const RecordClock& clock,
                 std::vector<Event>& events);

  MisreadingWatch& watch() { return configured_.builder.watch(); }

  // For a catalogue: the id of the next records, if they have none of their own.
  void set_fallback_id(std::string id) { fallback_id_ = std::move(id); }
  const CatalogueColumns& catalogue_columns() const { return configured_.builder.catalogue_columns(); }

 private:
  struct Reading {
    Reading(const InputSettings& settings, const EventTypes& types, Content content);

    std::vector<FilterCondition> filter;
    std::optional<Envelope> envelope;
    JsonScanner scanner;
    EventBuilder builder;
  };

  void find_event_scopes(Reading& reading, std::uint32_t root);
  void gather_fields(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope);
  void gather_tags(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope);
  void gather_members(const Reading& reading, std::string_view row);

  // A purchase whose value others may share.
  struct Sharer {
    std::uint32_t scope;  // Of the value.
    std::size_t event;
    std::optional<double> price;  // Of all its units.
  };
  void split_shared_values(std::vector<Event>& events) const;

  Content content_;
  Reading configured_, own_layout_;
  std::string fallback_id_;
  RawEvent raw_;
  std::array<int, kFieldCount> ranks_{};
  std::uint32_t value_scope_ = 0;
  std::vector<std::uint32_t> scopes_;
  std::vector<Sharer> sharers_;
  // Purchases that are lines of an order: the scope around the line, and the index of the event.
  std::vector<std::pair<std::uint32_t, std::size_t>> lines_;
};

}  // namespace freshet
