#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "connectors/formats/attributes.h"
#include "connectors/formats/input_settings.h"
#include "connectors/formats/misreadings.h"
#include "connectors/formats/raw_event.h"
#include "engine/base/text.h"
#include "engine/events/event.h"
#include "engine/events/event_types.h"
#include "engine/events/numbers.h"

namespace freshet {

// What the surroundings of a record say about time.
struct RecordClock {
  Time now = 0;
  std::optional<Time> record_time;

  // When the record arrived. Readers at different times must agree on it, so it is the record's timestamp, unless that
  // is missing, unreal or ahead of `now`.
  Time arrival() const;
};

// The one place that decides whether fields make an event, whatever format they came in. For one thread at a time.
class EventBuilder {
 public:
  // Throws UsageError for an unknown type in input.default_type or types.*. `decimal_comma`: the file may have one.
  EventBuilder(InputSettings settings, EventTypes types, Content content, bool decimal_comma = false);

  // Whether this is an id of input.missing. Such a value belongs in RawEvent::placeholders, not in the field.
  bool is_placeholder(std::size_t field, std::string_view text) const {
    return !text.empty() && starts_placeholder_[static_cast<unsigned char>(text[0])] &&
           (kFieldsWithPlaceholders[content_ == Content::kCatalogue] >> field & 1) != 0 &&
           std::ranges::find(settings_.missing, text) != settings_.missing.end();
  }

  // Appends one event, or none.
  Verdict add(const RawEvent& raw, const RecordClock& clock, std::vector<Event>& events);

  const InputSettings& settings() const { return settings_; }
  MisreadingWatch& watch() { return watch_; }
  const CatalogueColumns& catalogue_columns() const { return catalogue_columns_; }

 private:
  static constexpr unsigned kFieldsWithPlaceholders[] = {
      1U << kUserField | 1U << kItemField | 1U << kAliasField | 1U << kOrderField | 1U << kScenarioField,
      1U << kItemField | 1U << kTitleField | 1U << kTagsField};

  struct TypeMeaning {
    Action action = Action::kInteract;
    std::string name;
    bool known = true;
    bool needs_rating = false;
    bool skips_rating = false;
    bool weightless = false;  // Needs no user or item.
    bool ignored = false;     // Gives no event of its own.
  };
  TypeMeaning meaning_of_own(const std::string& name) const;
  const TypeMeaning& meaning_of(std::string_view type);
  Verdict fill(const RawEvent& raw, const TypeMeaning& meaning, Event& event);
  Verdict describe_item(const RawEvent& raw, Event& event);
  Verdict read_id(Field field, const RawValue& value, std::string& id, std::size_t max_bytes = kMaxIdBytes) const;
  Verdict read_required_id(const RawEvent& raw, Field field, Action action, std::string& id) const;
  Verdict read_optional_id(const RawEvent& raw, Field field, std::string& id, std::size_t max_bytes) const;
  Verdict read_user(const RawEvent& raw, Event& event) const;
  Verdict read_rating(const RawValue& rating, const TypeMeaning& meaning, Event& event) const;
  Verdict read_purchase(const RawEvent& raw, Event& event);
  Verdict read_count(const RawValue& count, Event& event) const;
  Verdict read_time(const RawEvent& raw, const RecordClock& clock, Event& event) const;
  // Whether input.outcome or input.count says that the user did nothing with the item.
  bool was_only_shown(const RawEvent& raw) const;
  // A field that was found only by its name, and cannot be read, counts as absent.
  bool is_named(Field field) const { return !settings_.sources[field].empty(); }

  InputSettings settings_;
  EventTypes types_;
  Content content_;
  bool decimal_comma_;
  CatalogueColumns catalogue_columns_;
  MisreadingWatch watch_;
  std::array<bool, 256> starts_placeholder_{};
  std::map<double, std::string> count_types_;  // By their least count.
  TypeMeaning untyped_;
  boost::unordered_flat_map<std::string, TypeMeaning, TextHash, std::equal_to<>> meanings_;
};

}  // namespace freshet
