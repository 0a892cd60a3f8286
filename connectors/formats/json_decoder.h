#pragma once

#include "connectors/formats/envelope.h"
#include "connectors/formats/event_builder.h"
#include "connectors/formats/order_lines.h"

namespace freshet {

// Turns a JSON record, from a topic or a file, into events. For one thread at a time.
class JsonDecoder {
 public:
  JsonDecoder(const InputSettings& settings, const EventTypes& types, Content content);

  // Whether the settings read this record's key.
  bool wants_key(std::string_view json) const;
  // Whether a key is of use even so, as a row's primary key.
  bool is_change_stream() const { return configured_.envelope.has_value(); }

  // Appends all of the record's events or none. `key_json` is the record's key as a JSON value, or empty.
  Verdict decode(std::string_view json, std::string_view key_json, const RecordClock& clock,
                 std::vector<Event>& events);

  // For a tombstone of a change stream: its key is all that is left of the deleted row.
  Verdict decode_tombstone(std::string_view key_json, const RecordClock& clock, std::vector<Event>& events);
  // Whether the last record was a deleted row.
  bool was_deletion() const { return raw_.deleted; }

  MisreadingWatch& watch() { return configured_.builder.watch(); }

  // For a catalogue: the id of the next records, if they have none of their own.
  void set_fallback_id(std::string id) { fallback_id_ = std::move(id); }
  const CatalogueColumns& catalogue_columns() const { return configured_.builder.catalogue_columns(); }

 private:
  struct Reading {
    Reading(const InputSettings& settings, const EventTypes& types, Content content);

    // Those of input.filter, input.cancelled and input.erasure, in the order of their slots.
    std::vector<FilterCondition> conditions;
    std::size_t first_of_cancelled = 0, first_of_erasure = 0;
    std::vector<ContextSource> context;
    std::optional<Envelope> envelope;
    JsonScanner scanner;
    EventBuilder builder;
  };

  Verdict decode_with(Reading& reading, std::string_view json, std::string_view key_json, bool is_tombstone,
                      const RecordClock& clock, std::vector<Event>& events);
  Verdict decode_row(Reading& reading, const Change& change, std::string_view json, std::string_view key_json,
                     bool is_tombstone, const RecordClock& clock, std::vector<Event>& events);
  void find_event_scopes(Reading& reading, std::uint32_t root);
  void find_refund_scopes(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t root,
                          std::size_t first);
  Filtered test_conditions(const Reading& reading, const std::vector<JsonHit>& hits);
  void gather_fields(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope);
  void gather_tags(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope);
  void gather_members(const Reading& reading, std::string_view row);
  void gather_discounts(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope);
  void gather_context(const Reading& reading, const std::vector<JsonHit>& hits);
  void note_order_line(const Reading& reading, const std::vector<JsonHit>& hits, std::uint32_t scope,
                       std::vector<Event>& events);
  void add_other_logins(Reading& reading, const std::vector<JsonHit>& hits, const RecordClock& clock,
                        std::vector<Event>& events);

  struct EventScope {
    std::uint32_t scope = 0;
    bool only_if_refund = false;
    std::uint32_t place_in_array = 0;
  };

  Content content_;
  Reading configured_, own_layout_;
  std::string fallback_id_;
  RawEvent raw_;
  std::array<int, kFieldCount> ranks_{};
  std::array<std::uint32_t, kFieldCount> found_in_{};  // The scope of each field.
  std::vector<EventScope> scopes_;
  OrderLines lines_;
};

}  // namespace freshet
