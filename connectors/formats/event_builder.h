#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <tuple>
#include <vector>

#include "connectors/formats/attributes.h"
#include "connectors/formats/context.h"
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

  // Whether this is an id of input.missing, or what a script writes for a value that it lacks. Such a value belongs in
  // RawEvent::placeholders, not in the field.
  bool is_placeholder(std::size_t field, std::string_view text) const {
    if ((kFieldsOfScripts >> field & 1) != 0 && (text == "null" || text == "[object Object]")) return true;
    return !text.empty() && starts_placeholder_[static_cast<unsigned char>(text[0])] &&
           (kFieldsWithPlaceholders[content_ == Content::kCatalogue] >> field & 1) != 0 &&
           std::ranges::find(settings_.missing, text) != settings_.missing.end();
  }

  // Appends one event, or none; or one for each of an impression's `items`.
  Verdict add(const RawEvent& raw, const RecordClock& clock, std::vector<Event>& events);
  // Whether its type is `identify`.
  bool is_login(const RawEvent& raw) { return meaning_of(raw.fields[kTypeField].text).action == Action::kIdentify; }

  // Whether its type is `delete_user`.
  bool is_erasure(const RawEvent& raw);

  const InputSettings& settings() const { return settings_; }
  MisreadingWatch& watch() { return watch_; }
  const CatalogueColumns& catalogue_columns() const { return catalogue_columns_; }

 private:
  // Where such a value would join strangers' events, or orders.
  static constexpr std::uint64_t kFieldsOfScripts =
      1ULL << kAliasField | 1ULL << kOrderField | 1ULL << kLineField | 1ULL << kCurrencyField;
  static constexpr std::uint64_t kFieldsWithPlaceholders[] = {
      1ULL << kUserField | 1ULL << kItemField | 1ULL << kScenarioField | 1ULL << kPositionField | kFieldsOfScripts,
      1ULL << kItemField | 1ULL << kTitleField | 1ULL << kTagsField};

  struct TypeMeaning {
    Action action = Action::kInteract;
    std::string name;
    bool known = true;
    std::string advice;  // For a type that is not known.
    bool needs_rating = false;
    bool skips_rating = false;
    bool weightless = false;  // Needs no user or item.
    bool ignored = false;     // Gives no event of its own.
    bool cancels = false;     // A return of all of its order.
    bool is_row_of_file = false;

    bool is_of_an_order() const { return action == Action::kReturn || (name == "purchase" && !weightless); }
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
  Verdict read_count(const RawValue& count, Event& event) const;
  Verdict read_time(const RawEvent& raw, const RecordClock& clock, Event& event) const;

  // These are in event_builder_orders.cpp.
  // For a purchase or a return, or a deleted row of one. It leaves the user empty if there is no event after all.
  Verdict fill_order_line(const RawEvent& raw, const TypeMeaning& meaning, Event& event);
  Verdict read_amounts(const RawEvent& raw, Event& event);
  // Returns nothing if the field is blank, and also sets `verdict` if it is unreadable.
  std::optional<WrittenAmount> read_amount(Field field, const RawValue& value, Verdict& verdict);
  // A message's advice for a field that was found only by its name.
  std::string or_turn_off(Field field) const;
  Verdict read_currency(const RawValue& value, CurrencyName written, Event& event);
  Verdict read_order_id(const RawEvent& raw, Event& event) const;
  Verdict read_line_id(const RawEvent& raw, Event& event) const;
  // Takes the line's id from its field, or else from a change stream's primary key.
  Verdict read_line(const RawEvent& raw, Event& event) const;
  Verdict refuse_shared_line(const RawEvent& raw, const RecordClock& clock, const Event& event);
  // Adds a return for what input.refunded says of the order of the last event, which is a purchase.
  Verdict add_refund_of_order(const RawEvent& raw, std::vector<Event>& events);

  // These are in event_builder_feedback.cpp.
  Verdict read_position(const RawEvent& raw, Event& event);
  Verdict read_engagement(const RawEvent& raw, Event& event);
  Verdict read_context(const RawEvent& raw, Event& event);
  static Verdict describe_user(const RawEvent& raw, const TypeMeaning& meaning, Event& event);
  // Replaces the last event with one for each of the items, or with none if they are wrong.
  Verdict spread_shown_list(const RawValue& items, std::vector<Event>& events) const;
  // A field that the user has not named may well mean something else, so it only counts as absent, with a warning.
  Verdict refuse_if_named(Field field, const std::string& flaw, std::string_view or_else = "");

  // Whether input.outcome or input.count says that the user did nothing with the item.
  bool was_only_shown(const RawEvent& raw) const;
  // Whether a setting names the field. Otherwise it is looked for under its common names.
  bool is_named(Field field) const { return !settings_.sources[field].empty(); }

  InputSettings settings_;
  EventTypes types_;
  Content content_;
  bool decimal_comma_;
  CatalogueColumns catalogue_columns_;
  MisreadingWatch watch_;
  ContextReader context_;
  double fixed_length_ = 0;  // A number in input.length, which stands in for a field.
  std::array<bool, 256> starts_placeholder_{};
  std::map<double, std::string> count_types_;  // By their least count.
  // The user, order and time of the last purchase that had a line, and the items of the lines that share those.
  std::tuple<std::string, std::string, std::optional<Time>> last_order_;
  std::map<std::string, std::string> items_by_line_;
  TypeMeaning untyped_;
  boost::unordered_flat_map<std::string, TypeMeaning, TextHash, std::equal_to<>> meanings_;
};

}  // namespace freshet
