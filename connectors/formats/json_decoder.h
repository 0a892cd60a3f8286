#pragma once

#include "connectors/formats/json_scanner.h"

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

 private:
  struct Reading {
    Reading(const InputSettings& settings, const EventTypes& types, Content content);

    JsonScanner scanner;
    EventBuilder builder;
    std::vector<FilterCondition> filter;
  };

  void find_event_scopes(const JsonScanner& scanner, std::uint32_t root);
  void gather_fields(const JsonScanner& scanner, std::uint32_t scope);

  Reading configured_, own_layout_;
  RawEvent raw_;
  std::vector<std::uint32_t> scopes_;
};

}  // namespace freshet
