// The part of EventBuilder that reads what was shown, how it went, and to whom.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "connectors/formats/event_builder.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"

namespace freshet {
namespace {

bool is_left_blank(const RawValue& value) {
  return !value.given() || (value.kind < RawValue::kList && is_missing_number(value.text));
}

// An array, also as the text of a cell; or ids with `|` between them.
std::optional<std::vector<RawMember>> members_of_shown_list(const RawValue& items) {
  if (items.kind == RawValue::kList) return json_members(items.text);
  if (items.kind > RawValue::kList) return std::nullopt;
  std::vector<RawMember> members;
  for (std::string& id : texts_of_list(items.text).value_or(split_texts(items.text, "|")))
    members.push_back({.kind = RawValue::kText, .text = std::move(id)});
  return members;
}

}  // namespace

Verdict EventBuilder::refuse_if_named(Field field, const std::string& flaw, std::string_view or_else) {
  if (is_named(field) && !settings_.has_vendor_preset())
    return Rejection{RejectCause::kMalformed, fmt::format("{}{}", flaw, or_else)};
  watch_.note_unread(field, flaw, or_else);
  return std::nullopt;
}

Verdict EventBuilder::read_position(const RawEvent& raw, Event& event) {
  const RawValue& given = raw.fields[kPositionField];
  double place = raw.place_in_array;
  if (!is_left_blank(given)) {
    const double number = parse_decimal(given.text).value_or(-1);
    if (number < 0 || number > kMaxPosition || number != std::floor(number)) {
      return refuse_if_named(kPositionField, fmt::format("the position '{}' is not a whole number from {} to {}",
                                                         excerpt(given.text), settings_.first_position, kMaxPosition));
    }
    if (number < static_cast<double>(settings_.first_position)) {
      watch_.note_position_zero();
      return std::nullopt;
    }
    place = number + 1 - static_cast<double>(settings_.first_position) +
            (raw.shares_position ? std::max(place - 1, 0.0) : 0);
  }
  event.position = static_cast<std::uint16_t>(std::min<double>(place, kMaxPosition));
  return std::nullopt;
}

Verdict EventBuilder::read_engagement(const RawEvent& raw, Event& event) {
  const RawValue& given = raw.fields[kEngagementField];
  if (is_left_blank(given)) return std::nullopt;
  std::string_view text = trimmed(given.text);
  const bool is_percentage = text.ends_with('%'), has_length = !is_percentage && is_named(kLengthField);
  if (is_percentage) text = trimmed(text.substr(0, text.size() - 1));
  double whole = is_percentage ? 100 : 1;
  if (has_length) {
    const RawValue& length = raw.fields[kLengthField];
    whole = is_left_blank(length) ? fixed_length_ : parse_decimal(length.text).value_or(-1);
    if (whole < 0)
      return refuse_if_named(kLengthField, fmt::format("the length '{}' is not a number", excerpt(length.text)));
    // A live stream has no length, and so no share of one.
    if (whole == 0) return std::nullopt;
  }
  const double part = parse_decimal(text).value_or(-1);
  // Whoever watches a scene twice has still watched the film only once.
  if (part >= 0 && (part <= whole || has_length || is_percentage)) {
    event.engagement = static_cast<float>(std::min(part / whole, 1.0));
    return std::nullopt;
  }
  return refuse_if_named(
      kEngagementField,
      fmt::format("the engagement '{}' is not a number from 0{}", excerpt(given.text),
                  has_length ? " up" : " to 1, or a percentage such as 80%"),
      part > 1 ? "; for a percentage set input.length=100, and for a duration input.length=COLUMN" : "");
}

Verdict EventBuilder::read_context(const RawEvent& raw, Event& event) {
  if (raw.context.empty()) return std::nullopt;
  if (const std::string& flaw = context_.read(raw.context); !flaw.empty()) return refuse_if_named(kContextField, flaw);
  event.context = context_.context();
  return std::nullopt;
}

Verdict EventBuilder::describe_user(const RawEvent& raw, const TypeMeaning& meaning, Event& event) {
  auto details = std::make_shared<ItemDetails>();
  if (meaning.is_row_of_file) details->source = ItemSource::kPartialFile;
  event.details = details;
  const RawValue& attributes = raw.fields[kAttributesField];
  if (attributes.given()) return read_user_attributes(attributes, *details);
  if (!raw.context.empty()) return std::nullopt;
  return Rejection{RejectCause::kMissingField,
                   R"(a user event needs attributes, such as "attributes":{"plan":"free"})"};
}

Verdict EventBuilder::spread_shown_list(const RawValue& items, std::vector<Event>& events) const {
  const Event first = std::move(events.back());
  events.pop_back();
  const std::optional<std::vector<RawMember>> members = members_of_shown_list(items);
  const auto is_nested = [](const RawMember& member) { return member.kind >= RawValue::kList; };
  if (!members || std::ranges::any_of(*members, is_nested)) {
    return Rejection{RejectCause::kBadId,
                     "the items are not an array of ids; for an array of objects, set input.item, as to items[*].id"};
  }
  if (members->size() > kMaxEventsPerRecord)
    return Rejection{RejectCause::kTooLarge, fmt::format("the list has over {} items", kMaxEventsPerRecord)};
  const std::size_t before = events.size();
  std::size_t next_place = std::max<std::size_t>(first.position, 1);
  for (const RawMember& member : *members) {
    const std::size_t place = next_place++;
    // A gap, as for an advertisement, takes up its place.
    if (member.text.empty() || is_placeholder(kItemField, member.text)) continue;
    Event& event = events.emplace_back(first);
    event.position = static_cast<std::uint16_t>(std::min(place, kMaxPosition));
    if (Verdict verdict = read_id(kItemField, {member.kind, member.text}, event.item)) {
      events.resize(before);
      return verdict;
    }
  }
  return std::nullopt;
}

}  // namespace freshet
