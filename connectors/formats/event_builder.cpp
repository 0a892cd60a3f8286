#include "connectors/formats/event_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "connectors/formats/item_details.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/text_cursor.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxRememberedTypes = 4096;
// An earlier timestamp is zero or in the wrong unit, and tells nothing of when the record was written.
constexpr Time kEarliestRealTimestamp = 365 * kDay;

// What data frames and spreadsheets write for a number that is missing.
bool is_missing_number(std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  return word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "#n/a" || word == "none" ||
         word == "null" || word == "-";
}

bool is_integer_text(std::string_view text) {
  TextCursor cursor{text};
  cursor.take('-');
  return !cursor.digits().empty() && cursor.done();
}

Rejection bad_id(Field field, std::string_view text, std::string_view why) {
  return {RejectCause::kBadId, fmt::format("the {} '{}' {}", kFieldNames[field], excerpt(text), why)};
}

}  // namespace

Time RecordClock::arrival() const {
  const Time written = record_time.value_or(now);
  return written < kEarliestRealTimestamp ? now : std::min(now, written);
}

std::optional<Hundredths> parse_rating(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return (text[0] - '0') * 100;
  TextCursor cursor{trimmed(text)};
  const bool negative = cursor.take('-') || cursor.take("\u2212");
  if (!negative) cursor.take('+');
  std::array<char, 64> spelled{};
  const std::size_t size = cursor.rest.size(), comma = cursor.rest.find(',');
  // 1,000 could be one or a thousand.
  if (size == 0 || size > spelled.size() || (comma != std::string_view::npos && size - comma == 4)) return std::nullopt;
  std::ranges::replace_copy(cursor.rest, spelled.begin(), ',', '.');
  double number = NAN;
  if (std::from_chars(spelled.data(), spelled.data() + size, number).ptr != spelled.data() + size) return std::nullopt;
  if (!(number >= 0 && number * 100 <= kMaxHundredths)) return std::nullopt;
  return static_cast<Hundredths>(std::rint(negative ? -number * 100 : number * 100));
}

std::optional<std::string_view> whole_part(std::string_view id) {
  // Past 15 digits, a number that went through a float may no longer be the id that it was.
  constexpr std::size_t kExactDigits = 15;
  TextCursor cursor{id};
  cursor.take('-');
  const std::size_t digits = cursor.digits().size();
  const std::string_view whole = id.substr(0, id.size() - cursor.rest.size());
  if (digits == 0 || digits > kExactDigits || !cursor.take(".0")) return std::nullopt;
  if (cursor.rest.find_first_not_of('0') != std::string_view::npos) return std::nullopt;
  return whole;
}

EventBuilder::EventBuilder(const InputSettings& settings, EventTypes types, Content content)
    : types_(std::move(types)),
      dates_(settings.dates),
      whole_ids_(settings.whole_ids),
      scale_(settings.rating_scale),
      default_type_(content == Content::kEvents ? settings.default_type : "") {
  if (content == Content::kCatalogue) untyped_.action = Action::kDescribeItem;
  if (!meaning_of(default_type_).known) {
    throw UsageError(fmt::format("input.default_type is '{}', which is no known type; set weights.{}", default_type_,
                                 EventTypes::spelling(default_type_)));
  }
}

const EventBuilder::TypeMeaning& EventBuilder::meaning_of(std::string_view type) {
  if (type.empty()) return untyped_;
  if (const auto found = meanings_.find(type); found != meanings_.end()) return found->second;
  TypeMeaning meaning;
  const std::string name = EventTypes::spelling(type);
  if (name == "delete") {
    meaning.action = Action::kDeleteCell;
  } else if (name == "delete_user") {
    meaning.action = Action::kDeleteUser;
  } else if (name == "delete_item") {
    meaning.action = Action::kDeleteItem;
  } else if (name == "item") {
    meaning.action = Action::kDescribeItem;
  } else if (name == "rating" || name == "rate") {
    meaning.needs_rating = true;
  } else {
    const std::optional<std::string> canonical = types_.canonical(type);
    meaning.known = canonical.has_value();
    meaning.name = canonical.value_or(excerpt(name, kMaxTypeBytes));
  }
  if (meanings_.size() == kMaxRememberedTypes) meanings_.clear();
  return meanings_.emplace(std::string(type), std::move(meaning)).first->second;
}

Verdict EventBuilder::read_id(Field field, const RawValue& value, std::string& id) const {
  std::string_view text = value.text;
  if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadId, field, value.kind);
  if (text.empty()) {
    return Rejection{RejectCause::kMissingField,
                     fmt::format("there is no {0}; if it has another name, set input.{0}", kFieldNames[field])};
  }
  if (text.size() > kMaxIdBytes) return bad_id(field, text, fmt::format("is over {} bytes long", kMaxIdBytes));
  if (value.kind == RawValue::kBoolean || (value.kind == RawValue::kNumber && !is_integer_text(text))) {
    const std::optional<std::string_view> whole = whole_part(text);
    if (!whole) return bad_id(field, text, "is neither a string nor an exact integer");
    text = *whole;
  } else if (whole_ids_) {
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
  const RawValue time = raw.fields[kTimeField], date = raw.fields[kDateField];
  const RawValue value = time.given() ? time : date;
  if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadTime, kTimeField, value.kind);
  event.time = value.given() ? parse_time(value.text, dates_) : clock.record_time;
  if (value.given() && !event.time) {
    const bool split = time.given() && date.given() && time.text.substr(0, 3).find(':') != std::string_view::npos;
    const std::string text = split ? fmt::format("{} {}", date.text, time.text) : std::string(value.text);
    event.time = parse_time(text, dates_);
    if (!event.time) return Rejection{RejectCause::kBadTime, explain_bad_time(text, dates_)};
  }
  if (event.time && *event.time > clock.now && *event.time - kMaxTimeAhead > clock.now) {
    return Rejection{RejectCause::kFutureTime,
                     fmt::format("the time {} is over an hour ahead of the clock; check its zone and its unit",
                                 format_time(*event.time))};
  }
  return std::nullopt;
}

Verdict EventBuilder::fill(const RawEvent& raw, const RecordClock& clock, Event& event) {
  const RawValue type = raw.fields[kTypeField], rating = raw.fields[kRatingField];
  if (type.kind >= RawValue::kList) return misshapen_field(RejectCause::kMalformed, kTypeField, type.kind);
  if (type.text.size() > kMaxTypeBytes) {
    return Rejection{RejectCause::kMalformed, fmt::format("the type is over {} bytes long", kMaxTypeBytes)};
  }
  const TypeMeaning& meaning = meaning_of(type.given() || rating.given() ? type.text : default_type_);
  // The type comes first: events of other kinds need have no user or item.
  if (!meaning.known) {
    return Rejection{RejectCause::kUnknownType,
                     fmt::format("unknown type '{}'; set weights.{} to a weight, or to 0 to ignore such events",
                                 excerpt(type.text), meaning.name),
                     meaning.name};
  }
  event.action = meaning.action;
  if (event.action != Action::kDeleteItem && event.action != Action::kDescribeItem) {
    if (Verdict verdict = read_id(kUserField, raw.fields[kUserField], event.user)) return verdict;
  }
  if (event.action != Action::kDeleteUser) {
    if (Verdict verdict = read_id(kItemField, raw.fields[kItemField], event.item)) return verdict;
  }
  if (event.action == Action::kDescribeItem) {
    auto details = std::make_shared<ItemDetails>();
    if (Verdict verdict = read_item_details(raw, *details)) return verdict;
    event.details = std::move(details);
  } else if (event.action == Action::kInteract) {
    if (!meaning.name.empty()) event.type = meaning.name;
    if (rating.kind >= RawValue::kList) return misshapen_field(RejectCause::kBadRating, kRatingField, rating.kind);
    if (rating.given()) event.rating = parse_rating(rating.text);
    if (rating.given() && !event.rating && (event.type.empty() || !is_missing_number(rating.text))) {
      return Rejection{
          RejectCause::kBadRating,
          fmt::format("the rating '{}' is not a number from -1000 to 1000, such as 4.5", excerpt(rating.text))};
    }
    if (event.rating && scale_ && (*event.rating < scale_->lowest || *event.rating > scale_->highest)) {
      return Rejection{RejectCause::kBadRating,
                       fmt::format("the rating {} is outside ratings.scale, which runs from {} to {}",
                                   *event.rating / 100.0, scale_->lowest / 100.0, scale_->highest / 100.0)};
    }
    if (meaning.needs_rating && !event.rating) {
      return Rejection{RejectCause::kMissingField,
                       "a rating event has no rating; if it has another name, set input.rating"};
    }
  }
  event.arrived = clock.arrival();
  return read_time(raw, clock, event);
}

Verdict EventBuilder::add(const RawEvent& raw, const RecordClock& clock, std::vector<Event>& events) {
  Verdict verdict = fill(raw, clock, events.emplace_back());
  if (!verdict) return verdict;
  // An ignored type, such as a page view, need not name a user or an item.
  const std::string& type = meaning_of(raw.fields[kTypeField].text.substr(0, kMaxTypeBytes)).name;
  const bool ignored =
      verdict->cause == RejectCause::kMissingField && type != EventTypes::kDislike && types_.weight(type) == 0;
  events.pop_back();
  return ignored ? std::nullopt : verdict;
}

}  // namespace freshet
