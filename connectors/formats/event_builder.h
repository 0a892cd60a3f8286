#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "connectors/formats/rejection.h"
#include "engine/event.h"
#include "engine/event_types.h"

namespace freshet {

// A field as the input spells it.
struct RawValue {
  enum Kind : std::uint8_t {
    kAbsent,
    kText,    // Quoted, so meant exactly.
    kCell,    // An unquoted cell of a delimited file.
    kNumber,  // Or whatever else stands unquoted in JSON.
    kBoolean,
    kList,
    kObject,
    kConflict,  // Two keys give the field, and differ.
  };

  Kind kind = kAbsent;
  std::string_view text;

  bool given() const { return kind != kAbsent; }
};

struct RawEvent {
  std::array<RawValue, kFieldCount> fields;
  std::vector<RawValue> tags;  // The elements, if the tags field is a kList.
};

// What the surroundings of a record say about time.
struct RecordClock {
  Time now = 0;
  std::optional<Time> record_time;

  // When the record arrived. Readers at different times must agree on it, so it is the record's timestamp, unless that
  // is missing, unreal or ahead of `now`.
  Time arrival() const;
};

// Nothing unless the text is a number within ±1000. It may have a decimal comma.
std::optional<Hundredths> parse_rating(std::string_view text);

// The digits of an id such as 42.0; nothing for any other text.
std::optional<std::string_view> whole_part(std::string_view id);

// The one place that decides whether fields make an event, whatever format they came in. For one thread at a time.
class EventBuilder {
 public:
  // Throws UsageError for an unknown input.default_type.
  EventBuilder(const InputSettings& settings, EventTypes types, Content content);

  // Appends one event, or none.
  Verdict add(const RawEvent& raw, const RecordClock& clock, std::vector<Event>& events);

 private:
  struct TypeMeaning {
    Action action = Action::kInteract;
    std::string name;
    bool known = true;
    bool needs_rating = false;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  const TypeMeaning& meaning_of(std::string_view type);
  Verdict fill(const RawEvent& raw, const RecordClock& clock, Event& event);
  Verdict read_id(Field field, const RawValue& value, std::string& id) const;
  Verdict read_time(const RawEvent& raw, const RecordClock& clock, Event& event) const;

  EventTypes types_;
  DateStyle dates_;
  bool whole_ids_;
  std::optional<RatingScale> scale_;
  std::string default_type_;
  TypeMeaning untyped_;
  boost::unordered_flat_map<std::string, TypeMeaning, TextHash, std::equal_to<>> meanings_;
};

}  // namespace freshet
