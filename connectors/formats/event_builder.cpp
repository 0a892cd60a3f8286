#include "connectors/formats/event_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "connectors/formats/item_details.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/type_guesser.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxRememberedTypes = 4096;
// An earlier timestamp is zero or in the wrong unit, and tells nothing of when the record was written.
constexpr Time kEarliestRealTimestamp = 365 * kDay;

bool is_integer_text(std::string_view text) {
  TextCursor cursor{text};
  cursor.take('-');
  return !cursor.digits().empty() && cursor.done();
}

// As Go and .NET write a time that was never set.
bool is_zero_time(std::string_view text) { return text.starts_with("0001-01-01"); }

Rejection bad_id(Field field, std::string_view text, std::string_view why) {
  return {RejectCause::kBadId, fmt::format("the {} '{}' {}", kFieldNames[field], excerpt(text), why)};
}

// A likely type comes first. With a mere weight, a refund would count as interest, and an order would earn nothing.
std::string advice_on_unknown_type(const std::string& name) {
  const std::string weigh = fmt::format("set weights.{} to a weight, or to 0 to ignore such events", name);
  const std::string_view guess = guess_type(name);
  if (guess.empty() || guess == InputSettings::kIgnoredType)
    return fmt::format("{}, or types.{} to one of Freshet's", weigh, name);
  return fmt::format("if it means {0}, set types.{1}={0}; if not, {2}", guess, name, weigh);
}

bool gives_shown_list(const RawEvent& raw, const Event& event) {
  return event.action == Action::kImpression && raw.fields[kItemsField].given() && !raw.fields[kItemField].given();
}

// The time of an event, given that of its row and that at which the row was last changed.
Time time_after_change(const RawEvent& raw, const Event& event, Time own, Time changed) {
  // A deleted row bears the time at which it was made, if any.
  if (raw.deleted) return std::max(own, changed);
  if (raw.cancelled && event.action == Action::kReturn) return std::max(own + kSecond, changed);
  if (event.line.empty() || event.order.empty() || changed <= own) return own;
  // A line keeps the time of its order, yet its newest statement must win. So each second adds a nanosecond.
  return own + changed / kSecond - own / kSecond;
}

}  // namespace

Time RecordClock::arrival() const {
  const Time written = record_time.value_or(now);
  return written < kEarliestRealTimestamp ? now : std::min(now, written);
}

EventBuilder::EventBuilder(InputSettings settings, EventTypes types, Content content, bool decimal_comma)
    : settings_(std::move(settings)),
      types_(std::move(types)),
      content_(content),
      decimal_comma_(decimal_comma),
      catalogue_columns_(decimal_comma, settings_),
      watch_(settings_),
      context_(is_named(kContextField)) {
  std::erase(settings_.sources[kLengthField], InputSettings::kNoSource);
  for (const std::string& source : settings_.sources[kLengthField])
    fixed_length_ = parse_decimal(source).value_or(fixed_length_);
  if (content == Content::kCatalogue) untyped_.action = Action::kDescribeItem;
  if (content != Content::kEvents) settings_.default_type.clear();
  if (content == Content::kPairs) settings_.missing.clear();
  for (const std::string& id : settings_.missing) starts_placeholder_[static_cast<unsigned char>(id[0])] = true;
  for (const auto& [name, weight] : types_.weights()) {
    TextCursor cursor{name};
    if (const auto least = cursor.take("count_") ? parse_decimal(cursor.rest) : std::nullopt)
      count_types_[*least] = name;
  }
  const auto require_known = [](const TypeMeaning& meaning, std::string_view setting, const std::string& type) {
    if (meaning.known) return;
    throw UsageError(
        fmt::format("{} is '{}', which is no known type; set weights.{}", setting, type, EventTypes::spelling(type)));
  };
  for (const auto& [foreign, own] : settings_.types) require_known(meaning_of(foreign), "types." + foreign, own);
  require_known(meaning_of(settings_.default_type), "input.default_type", settings_.default_type);
}

EventBuilder::TypeMeaning EventBuilder::meaning_of_own(const std::string& name) const {
  if (const std::optional<std::string> canonical = types_.canonical(name))
    return {.name = *canonical, .weightless = *canonical != EventTypes::kDislike && types_.weight(*canonical) == 0};
  if (name == "rating" || name == "rate") return {.needs_rating = true};
  for (const auto& [word, action] : kOwnActions) {
    if (name == word)
      return {.action = action, .cancels = word == kCancellationType, .is_row_of_file = word == kUserRowType};
  }
  const std::string shown = excerpt(name, kMaxTypeBytes);
  return {.name = shown, .known = false, .advice = advice_on_unknown_type(shown)};
}

const EventBuilder::TypeMeaning& EventBuilder::meaning_of(std::string_view type) {
  if (type.empty()) return untyped_;
  if (const auto found = meanings_.find(type); found != meanings_.end()) return found->second;
  // A data frame writes the type 2 as 2.0.
  std::string name = EventTypes::spelling(type);
  auto own = settings_.types.find(name);
  if (own == settings_.types.end()) own = settings_.types.find(whole_part(type).value_or(name));
  if (own != settings_.types.end()) name = own->second;
  const bool is_mapped = own != settings_.types.end();
  TypeMeaning meaning =
      is_mapped && name == InputSettings::kIgnoredType ? TypeMeaning{.ignored = true} : meaning_of_own(name);
  // Where reviews have a type of their own, the rating on a product's page is the product's average.
  meaning.skips_rating = is_mapped && !meaning.needs_rating &&
                         std::ranges::any_of(settings_.types, [](const auto& each) { return each.second == "rating"; });
  if (meanings_.size() == kMaxRememberedTypes) meanings_.clear();
  return meanings_.emplace(std::string(type), std::move(meaning)).first->second;
}

bool EventBuilder::is_erasure(const RawEvent& raw) {
  const std::string_view type = raw.fields[kTypeField].given() ? raw.fields[kTypeField].text : settings_.default_type;
  return type.size() <= kMaxTypeBytes && meaning_of(type).action == Action::kDeleteUser;
}

Verdict EventBuilder::read_id(Field field, const RawValue& value, std::string& id, std::size_t max_bytes) const {
  std::string_view text = value.text;
  if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadId, field, value.kind, content_);
  if (text.empty()) {
    return Rejection{RejectCause::kMissingField, fmt::format("there is no {}; if it has another name, set {}",
                                                             kFieldNames[field], setting_of(content_, field))};
  }
  if (text.size() > max_bytes) return bad_id(field, text, fmt::format("is over {} bytes long", max_bytes));
  if (value.kind == RawValue::kBoolean || (value.kind == RawValue::kNumber && !is_integer_text(text))) {
    const std::optional<std::string_view> whole = whole_part(text);
    if (!whole) return bad_id(field, text, "is neither a string nor an exact integer");
    text = *whole;
  } else if (settings_.whole_ids) {
    text = whole_part(text).value_or(text);
  }
  if (value.kind == RawValue::kCell && is_rounded_by_spreadsheet(text)) {
    return bad_id(field, text, "was rounded by a spreadsheet; export the column as text");
  }
  if (std::ranges::any_of(text, [](char letter) { return static_cast<signed char>(letter) <= 0; })) {
    if (!is_utf8(text)) return not_utf8(field, text);
    if (text.find('\0') != std::string_view::npos) return bad_id(field, text, "holds a zero byte");
  }
  id.append(text);
  return std::nullopt;
}

Verdict EventBuilder::read_time(const RawEvent& raw, const RecordClock& clock, Event& event) const {
  const auto unless_zero = [](const RawValue& value) { return is_zero_time(value.text) ? RawValue{} : value; };
  const RawValue time = unless_zero(raw.fields[kTimeField]), date = unless_zero(raw.fields[kDateField]);
  const RawValue value = time.given() ? time : date;
  if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadTime, kTimeField, value.kind);
  event.time = value.given() ? parse_time(value.text, settings_.dates) : clock.record_time;
  if (const std::optional<Time> day = day_spelled_by(value.text); day && settings_.dates != DateStyle::kEpoch) {
    // Only a field that is called a date settles which of the two it is.
    if (time.given() && settings_.dates != DateStyle::kCompact) {
      return Rejection{RejectCause::kBadTime, fmt::format("the time '{}' could be a date or seconds since 1970; set "
                                                          "input.dates=compact or input.dates=epoch",
                                                          excerpt(value.text))};
    }
    event.time = day;
  }
  if (value.given() && !event.time) {
    const bool split = time.given() && date.given() && time.text.substr(0, 3).find(':') != std::string_view::npos;
    const std::string text = split ? fmt::format("{} {}", date.text, time.text) : std::string(value.text);
    event.time = parse_time(text, settings_.dates);
    if (!event.time) return Rejection{RejectCause::kBadTime, explain_bad_time(text, settings_.dates)};
  }
  const Time changed = raw.changed_at.given() ? parse_time(raw.changed_at.text).value_or(kNever)
                       : raw.deleted          ? clock.record_time.value_or(kNever)
                                              : kNever;
  if (value.given() && event.time) {
    event.time = time_after_change(raw, event, *event.time, changed);
  } else if (changed != kNever) {
    event.time = changed;
  }
  // An erasure with only a date covers all of that day. The engine adds the last hour.
  if (event.action == Action::kDeleteUser && event.time && is_bare_date(value.text, *event.time))
    event.time = std::clamp(clock.arrival(), *event.time, *event.time + kDay - kHour);
  if (event.time && *event.time > clock.now && *event.time - kMaxTimeAhead > clock.now) {
    return Rejection{RejectCause::kFutureTime,
                     fmt::format("the time {} is over an hour ahead of the clock; check its zone and its unit",
                                 format_time(*event.time))};
  }
  return std::nullopt;
}

Verdict EventBuilder::read_required_id(const RawEvent& raw, Field field, Action action, std::string& id) const {
  const RawValue& placeholder = raw.placeholders[field];
  if (raw.fields[field].text.empty() && !placeholder.given() && !raw.id_columns[field].empty()) {
    return Rejection{RejectCause::kMissingField, fmt::format("there is no {}: the column '{}' is blank",
                                                             kFieldNames[field], excerpt(raw.id_columns[field]))};
  }
  if (raw.fields[field].given() || !placeholder.given()) return read_id(field, raw.fields[field], id);
  if (action == Action::kDeleteCell || action == Action::kDeleteUser || action == Action::kDeleteItem)
    return read_id(field, placeholder, id);
  return Rejection{
      RejectCause::kMissingField,
      fmt::format("the {} is '{}', which means none; if it is a real id, take it out of {}.missing", kFieldNames[field],
                  excerpt(placeholder.text), content_ == Content::kCatalogue ? "items" : "input")};
}

Verdict EventBuilder::read_optional_id(const RawEvent& raw, Field field, std::string& id, std::size_t max_bytes) const {
  if (!raw.fields[field].given()) return std::nullopt;
  Verdict verdict = read_id(field, raw.fields[field], id, max_bytes);
  return is_named(field) ? verdict : std::nullopt;
}

Verdict EventBuilder::read_user(const RawEvent& raw, Event& event) const {
  if (Verdict verdict = read_optional_id(raw, kAliasField, event.alias, kMaxIdBytes - kAliasPrefix.size()))
    return verdict;
  if (event.alias.empty()) return read_required_id(raw, kUserField, event.action, event.user);
  if (!raw.fields[kUserField].given()) {
    event.user.append(kAliasPrefix).append(event.alias);
  } else if (Verdict verdict = read_id(kUserField, raw.fields[kUserField], event.user)) {
    return verdict;
  }
  // Only an account takes over an alias.
  if (event.user.starts_with(kAliasPrefix)) event.alias.clear();
  return std::nullopt;
}

Verdict EventBuilder::read_rating(const RawValue& rating, const TypeMeaning& meaning, Event& event) const {
  if (rating.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadRating, kRatingField, rating.kind);
  if (rating.given()) event.rating = parse_rating(rating.text);
  if (rating.given() && !event.rating && (event.type.empty() || !is_missing_number(rating.text))) {
    return Rejection{
        RejectCause::kBadRating,
        fmt::format("the rating '{}' is not a number from -1000 to 1000, such as 4.5{}", excerpt(rating.text),
                    parse_decimal(rating.text) > 0 ? "; for a count, see input.count" : "")};
  }
  if (meaning.needs_rating && !event.rating) {
    return Rejection{RejectCause::kMissingField,
                     "a rating event has no rating; if it has another name, set input.rating"};
  }
  if (event.rating == settings_.unrated) event.rating.reset();
  const std::optional<RatingScale>& scale = settings_.rating_scale;
  if (event.rating && scale && (*event.rating < scale->lowest || *event.rating > scale->highest)) {
    return Rejection{RejectCause::kBadRating,
                     fmt::format("the rating {} is outside ratings.scale, which runs from {} to {}",
                                 *event.rating / 100.0, scale->lowest / 100.0, scale->highest / 100.0)};
  }
  return std::nullopt;
}

Verdict EventBuilder::read_count(const RawValue& count, Event& event) const {
  const std::optional<double> times = parse_decimal(count.text);
  if (!times && (count.kind >= RawValue::kList || !is_missing_number(count.text)))
    return Rejection{RejectCause::kMalformed, fmt::format("the count '{}' is not a number", excerpt(count.text))};
  const auto above = count_types_.upper_bound(times.value_or(1));
  if (above != count_types_.begin() && types_.weight(std::prev(above)->second) > types_.weight(event.type))
    event.type = std::prev(above)->second;
  return std::nullopt;
}

bool EventBuilder::was_only_shown(const RawEvent& raw) const {
  return (is_named(kOutcomeField) && !parse_truth(raw.fields[kOutcomeField].text).value_or(true)) ||
         (is_named(kCountField) && parse_decimal(raw.fields[kCountField].text).value_or(1) <= 0);
}

Verdict EventBuilder::describe_item(const RawEvent& raw, Event& event) {
  auto details = std::make_shared<ItemDetails>();
  event.details = details;
  if (raw.deleted) {
    details->available = false;
    return std::nullopt;
  }
  const std::string word = lowercase(event.item);
  if (content_ == Content::kCatalogue && (word == "total" || word == "grand total") && !raw.fields[kTitleField].given())
    return Rejection{RejectCause::kBadId, "this looks like a row of totals; if it is an item, give it a title"};
  CatalogueColumns* const columns = content_ == Content::kCatalogue ? &catalogue_columns_ : nullptr;
  if (Verdict verdict = read_item_details(raw, settings_.tag_separator, columns, *details)) return verdict;
  if (columns == nullptr) return std::nullopt;
  catalogue_columns_.read(raw.members, *details);
  if (!settings_.deleted.empty() && !details->available) details->available = true;
  return std::nullopt;
}

Verdict EventBuilder::fill(const RawEvent& raw, const TypeMeaning& meaning, Event& event) {
  event.action = meaning.action;
  if (event.action != Action::kDeleteItem && event.action != Action::kDescribeItem) {
    if (Verdict verdict = read_user(raw, event)) return verdict;
  }
  if (event.action == Action::kIdentify) {
    if (!event.alias.empty()) return std::nullopt;
    if (event.user.starts_with(kAliasPrefix)) {
      return Rejection{RejectCause::kMissingField,
                       "an identify needs an account as its user. An id that starts with 'alias:' is none, and neither "
                       "is one of input.missing"};
    }
    return Rejection{RejectCause::kMissingField, "an identify needs both a user and an alias; see input.alias"};
  }
  if (event.action == Action::kDescribeUser) return describe_user(raw, meaning, event);
  if (meaning.is_of_an_order()) return fill_order_line(raw, meaning, event);
  if (event.action == Action::kDeleteCell && !raw.deleted) {
    if (Verdict verdict = read_line_id(raw, event)) return verdict;
    if (Verdict verdict = event.line.empty() ? Verdict() : read_order_id(raw, event)) return verdict;
    // A refund without lines has no item either.
    if (!event.order.empty() && !raw.fields[kItemField].given()) return std::nullopt;
  }
  if (event.action != Action::kDeleteUser && !gives_shown_list(raw, event)) {
    if (Verdict verdict = read_required_id(raw, kItemField, event.action, event.item)) return verdict;
  }
  if (event.action == Action::kDescribeItem) return describe_item(raw, event);
  if (event.action != Action::kInteract && event.action != Action::kImpression) return std::nullopt;
  if (Verdict verdict = read_optional_id(raw, kScenarioField, event.scenario, kMaxScenarioBytes)) return verdict;
  if (event.action == Action::kImpression) return read_position(raw, event);
  if (!meaning.name.empty()) event.type = meaning.name;
  if (Verdict verdict = read_rating(meaning.skips_rating ? RawValue{} : raw.fields[kRatingField], meaning, event))
    return verdict;
  if (meaning.weightless) return std::nullopt;
  if (Verdict verdict = read_engagement(raw, event)) return verdict;
  const bool is_counted = raw.fields[kCountField].given() && !event.rating && event.type != EventTypes::kDislike;
  return is_counted ? read_count(raw.fields[kCountField], event) : std::nullopt;
}

Verdict EventBuilder::add(const RawEvent& raw, const RecordClock& clock, std::vector<Event>& events) {
  const RawValue type = raw.fields[kTypeField];
  if (type.kind >= RawValue::kList) return misshapen_field(RejectCause::kMalformed, kTypeField, type.kind);
  if (type.text.size() > kMaxTypeBytes)
    return Rejection{RejectCause::kMalformed, fmt::format("the type is over {} bytes long", kMaxTypeBytes)};
  const TypeMeaning* meaning =
      &meaning_of(type.given() || raw.fields[kRatingField].given() ? type.text : settings_.default_type);
  static const TypeMeaning kDeletion{Action::kDeleteCell}, kErasure{Action::kDeleteUser}, kLogin{Action::kIdentify},
      kShowing{Action::kImpression};
  if (raw.only_if_refund && meaning->action != Action::kReturn) return std::nullopt;
  if (raw.erases && !raw.fields[kItemField].given() && !raw.placeholders[kItemField].given()) meaning = &kErasure;
  if (raw.deleted && meaning->action != Action::kDescribeItem) {
    // The type may be the very field that tells of the deletion.
    const bool is_plain_delete = meaning->action == Action::kDeleteCell && !raw.changed_at.given();
    if (is_plain_delete && !raw.fields[kRatingField].given()) {
      meaning = &meaning_of(settings_.default_type);
      if (!meaning->is_of_an_order()) meaning = &kDeletion;
    } else if (!is_plain_delete && !meaning->is_of_an_order()) {
      // A deleted row takes back only what it gave.
      if (meaning->ignored || meaning->weightless || meaning->action != Action::kInteract) return std::nullopt;
      meaning = &kDeletion;
    }
  }
  // The type comes first: events of other kinds need have no user or item.
  if (!meaning->known) {
    return Rejection{RejectCause::kUnknownType,
                     fmt::format("unknown type '{}'; {}", excerpt(type.text), meaning->advice), meaning->name};
  }

  if (meaning->action == Action::kInteract && meaning->name != EventTypes::kDislike && !raw.deleted &&
      was_only_shown(raw))
    meaning = &kShowing;

  Event& event = events.emplace_back();
  const bool is_impression = meaning->action == Action::kImpression;
  bool ignored = meaning->ignored || (is_impression && !raw.fields[kScenarioField].given());
  Verdict verdict = ignored ? std::nullopt : fill(raw, *meaning, event);
  if (verdict) {
    // A page view need not name a user or an item, and a vendor's identify may only carry traits.
    ignored = verdict->cause == RejectCause::kMissingField &&
              (meaning->weightless || (meaning->action == Action::kIdentify && is_named(kAliasField)));
  } else if ((is_impression && event.scenario.empty()) || (meaning->is_of_an_order() && event.user.empty())) {
    ignored = true;
  }
  if (ignored) {
    // It may still show whose an alias is.
    event = {};
    verdict = raw.fields[kAliasField].given() && !raw.deleted ? fill(raw, kLogin, event) : Rejection{};
  }
  if (!verdict) {
    event.arrived = clock.arrival();
    verdict = read_time(raw, clock, event);
  }
  const bool has_context =
      event.action == Action::kInteract || event.action == Action::kImpression || event.action == Action::kDescribeUser;
  if (!verdict && has_context) verdict = read_context(raw, event);
  if (!verdict && gives_shown_list(raw, event)) return spread_shown_list(raw.fields[kItemsField], events);
  if (!verdict) verdict = refuse_shared_line(raw, clock, event);
  if (!verdict && !meaning->weightless) watch_.note(raw, event);
  if (!verdict && raw.fields[kRefundedField].given() && event.type == "purchase" && !event.order.empty())
    verdict = add_refund_of_order(raw, events);
  if (!verdict) return verdict;
  verdict->item = std::move(events.back().item);
  events.pop_back();
  return ignored ? std::nullopt : verdict;
}

}  // namespace freshet
