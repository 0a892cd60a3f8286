// The part of EventBuilder that reads purchases and returns.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "connectors/formats/event_builder.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/order_lines.h"
#include "connectors/formats/primary_key.h"

namespace freshet {
namespace {

// What is left of an order's line that is no purchase.
void keep_only_order(Action action, Event& event) {
  event.action = action;
  event.type.clear();
  event.scenario.clear();
  event.rating.reset();
}

// Such as 1,299, which would be an amount if its comma were a point.
bool has_ambiguous_comma(std::string_view text) {
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  return parse_written_amount(pointed).has_value();
}

Rejection doubtful_line(std::string_view line, std::string_view sign) {
  return {RejectCause::kBadId,
          fmt::format("the line '{}' {}, so it may be a product line; if it is, set input.line=none, and if it is the "
                      "id of the order's line, name its field in input.line",
                      excerpt(line), sign)};
}

// An Event writes 0 for an amount that is not given, and a return without amounts takes everything.
bool is_written_zero(const RawValue& amount) { return amount.given() && parse_amount_of_money(amount.text) == 0.0; }

// Turns the return of no units of an item into a refund of money from its order.
Verdict refund_money_only(const RawEvent& raw, Event& event) {
  if (event.order.empty())
    return Rejection{RejectCause::kMissingField, "a return of 0 units refunds only money, so it needs an order"};
  // The line tells it from an equal refund for another item.
  const std::string refund = event.line.empty() ? std::string(raw.fields[kTimeField].text) : event.line;
  if (!refund.empty()) event.line = joined_line(refund, event.item);
  event.item.clear();
  return std::nullopt;
}

void drop_amounts(Event& event) {
  event.quantity = 0;
  event.value = 0;
  event.currency = {};
}

}  // namespace

std::optional<WrittenAmount> EventBuilder::read_amount(Field field, const RawValue& value, Verdict& verdict) {
  if (!value.given()) return std::nullopt;
  if (value.kind >= RawValue::kList) {
    verdict = misshapen_field(RejectCause::kMalformed, field, value.kind);
    return std::nullopt;
  }
  const std::optional<WrittenAmount> amount = parse_written_amount(value.text);
  const bool is_ambiguous =
      amount ? decimal_comma_ && point_may_mark_thousands(value.text) : has_ambiguous_comma(value.text);
  if (amount && std::abs(amount->number) <= kMaxAmount && !is_ambiguous) {
    watch_.note_amount(field, value);
    return amount;
  }
  if (is_missing_number(value.text)) return std::nullopt;
  const std::string flaw =
      is_ambiguous ? "could be a fraction or thousands; write it with two decimals, or without a thousands separator"
                   : "is not a number up to 1e12, such as 12.50" + or_turn_off(field);
  verdict =
      Rejection{RejectCause::kMalformed, fmt::format("the {} '{}' {}", kFieldNames[field], excerpt(value.text), flaw)};
  return std::nullopt;
}

std::string EventBuilder::or_turn_off(Field field) const {
  if (is_named(field)) return "";
  return fmt::format("; if the field means something else, set {}=none", setting_of(Content::kEvents, field));
}

Verdict EventBuilder::read_currency(const RawValue& value, CurrencyName written, Event& event) {
  // The amount's own mark wins, unless it could be that of the field's currency.
  if (value.given() && (!written.currency.is_given() || !written.shared_sign.empty())) {
    if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kMalformed, kCurrencyField, value.kind);
    const std::optional<CurrencyName> named = parse_currency(value.text);
    if (!named) {
      return Rejection{RejectCause::kMalformed,
                       fmt::format("the currency '{}' is no code of three letters, such as EUR{}", excerpt(value.text),
                                   or_turn_off(kCurrencyField))};
    }
    written = *named;
  }
  event.currency = written.currency;
  watch_.note_currency(written);
  return std::nullopt;
}

Verdict EventBuilder::read_amounts(const RawEvent& raw, Event& event) {
  Verdict verdict;
  const bool has_item = raw.fields[kItemField].given();
  const std::optional<WrittenAmount> quantity = read_amount(kQuantityField, raw.fields[kQuantityField], verdict);
  const std::optional<WrittenAmount> value = read_amount(kValueField, raw.fields[kValueField], verdict);
  // Beside a value, only the price's sign matters.
  const std::optional<WrittenAmount> price = value ? parse_written_amount(raw.fields[kPriceField].text)
                                                   : read_amount(kPriceField, raw.fields[kPriceField], verdict);
  const auto number_of = [](const std::optional<WrittenAmount>& amount) { return amount ? amount->number : 0.0; };
  double discount = std::abs(number_of(read_amount(kDiscountField, raw.fields[kDiscountField], verdict)));
  for (const RawValue& each : raw.discounts)
    discount += std::abs(number_of(read_amount(kDiscountField, each, verdict)));
  if (verdict) return verdict;

  const bool was_return = event.action == Action::kReturn;
  if (number_of(quantity) < 0 || number_of(value) < 0 || number_of(price) < 0) keep_only_order(Action::kReturn, event);
  const double units = quantity ? std::abs(quantity->number) : 1;
  if (quantity || number_of(price) < 0) event.quantity = static_cast<float>(units);
  // The price of one unit says nothing of a return of all units.
  const bool takes_all = was_return && has_item && event.quantity == 0;
  const std::optional<WrittenAmount> money = value ? value : takes_all ? std::nullopt : price;
  const double worth = std::abs(number_of(money)) * (value ? 1 : units) - (value && raw.shares_value ? 0 : discount);
  event.value = std::llround(std::clamp(worth, 0.0, kMaxAmount) * kMoneyUnit);
  return money && event.value > 0 ? read_currency(raw.fields[kCurrencyField], money->unit, event) : std::nullopt;
}

Verdict EventBuilder::read_order_id(const RawEvent& raw, Event& event) const {
  const RawValue& order = raw.fields[kOrderField];
  return order.text.empty() && order.kind != RawValue::kConflict ? Verdict() : read_id(kOrderField, order, event.order);
}

Verdict EventBuilder::read_line_id(const RawEvent& raw, Event& event) const {
  const RawValue& line = raw.fields[kLineField];
  if (line.text.empty() && line.kind != RawValue::kConflict) return std::nullopt;
  if (Verdict verdict = read_id(kLineField, line, event.line)) return verdict;
  if (is_named(kLineField) || settings_.is_own_layout || looks_like_line_id(event.line)) return std::nullopt;
  return doubtful_line(event.line, "has no digit");
}

// A later statement may give a line another item, but one of the same instant can hardly be a correction. Only a file
// is judged so, because a topic's record must give the same events whatever was read before it.
Verdict EventBuilder::refuse_shared_line(const RawEvent& raw, const RecordClock& clock, const Event& event) {
  if (event.line.empty() || event.action != Action::kInteract || clock.record_time || raw.place_in_array > 0 ||
      is_named(kLineField) || settings_.is_own_layout || settings_.is_change_stream())
    return std::nullopt;
  if (const auto order = std::tie(event.user, event.order, event.time);
      order != last_order_ || items_by_line_.size() >= kMaxEventsPerRecord) {
    last_order_ = order;
    items_by_line_.clear();
  }
  if (items_by_line_.try_emplace(event.line, event.item).first->second == event.item) return std::nullopt;
  return doubtful_line(event.line, "is also that of another item of this order");
}

Verdict EventBuilder::add_refund_of_order(const RawEvent& raw, std::vector<Event>& events) {
  Verdict verdict;
  const std::optional<WrittenAmount> refunded = read_amount(kRefundedField, raw.fields[kRefundedField], verdict);
  const Money value = refunded ? std::llround(std::abs(refunded->number) * kMoneyUnit) : 0;
  if (!refunded || value == 0) return verdict;
  // It is a running total, so all statements of it share one line, and the newest counts.
  Event refund = events.back();
  keep_only_order(Action::kReturn, refund);
  refund.item.clear();
  refund.context.reset();
  refund.line = "refunded";
  refund.quantity = 0;
  refund.value = value;
  verdict = read_currency(raw.fields[kCurrencyField], refunded->unit, refund);
  // The purchase stays last, where the callers look for it.
  if (!verdict) events.insert(events.end() - 1, std::move(refund));
  return verdict;
}

Verdict EventBuilder::read_line(const RawEvent& raw, Event& event) const {
  if (raw.fields[kLineField].given() || is_named(kLineField)) return read_line_id(raw, event);
  // A topic may be keyed by the user or the order, and not by the row.
  const std::vector<std::string> key = primary_key_in(raw.key);
  const auto is_shared = [&](const std::string& part) {
    return part == raw.fields[kUserField].text || part == raw.fields[kAliasField].text || part == event.order;
  };
  if (!std::ranges::all_of(key, is_shared) || (key.size() == 1 && key[0] == raw.row_id.text)) {
    for (const std::string& part : key) event.line = joined_line(event.line, part);
  } else if (raw.row_id.given() && raw.row_id.kind < RawValue::kList) {
    event.line = joined_line("", raw.row_id.text);
  } else if (!event.order.empty() && std::ranges::count(key, event.order) > 0) {
    event.line = joined_line(event.order, raw.fields[kItemField].text);
  }
  if (event.line.find('\0') != std::string::npos || !is_utf8(event.line)) event.line.clear();
  return std::nullopt;
}

Verdict EventBuilder::fill_order_line(const RawEvent& raw, const TypeMeaning& meaning, Event& event) {
  const auto no_event = [&event] {
    event.user.clear();
    return Verdict();
  };
  if (Verdict verdict = read_order_id(raw, event)) return verdict;
  if (!raw.deleted && (raw.cancelled || meaning.cancels) && !event.order.empty()) {
    keep_only_order(Action::kReturn, event);
    return std::nullopt;
  }
  if (raw.cancelled && !raw.deleted && meaning.action != Action::kReturn) return no_event();
  if (Verdict verdict = read_line(raw, event)) return verdict;
  if (meaning.action == Action::kInteract && !raw.deleted) {
    event.type = meaning.name;
    if (Verdict verdict = read_optional_id(raw, kScenarioField, event.scenario, kMaxScenarioBytes)) return verdict;
    if (Verdict verdict = read_rating(meaning.skips_rating ? RawValue{} : raw.fields[kRatingField], meaning, event))
      return verdict;
  }
  if (Verdict verdict = read_amounts(raw, event); verdict && !raw.deleted) return verdict;
  if (raw.only_if_refund && (event.value == 0 || event.order.empty())) return no_event();

  // Units without an item and without money could be any of the order's.
  const bool is_of_whole_order = event.action == Action::kReturn && !event.order.empty() &&
                                 !raw.fields[kItemField].given() && (event.quantity == 0 || event.value > 0);
  const bool has_no_units = event.quantity == 0 && is_written_zero(raw.fields[kQuantityField]);
  const bool is_nothing =
      event.value == 0 && (is_of_whole_order ? is_written_zero(raw.fields[kValueField]) : has_no_units);
  if (is_nothing && event.action == Action::kReturn && !raw.deleted) return no_event();
  // A line that is corrected to nothing is withdrawn, as a deleted row is.
  if (raw.deleted || (is_nothing && !event.line.empty() && !event.order.empty())) {
    if (event.action == Action::kReturn && event.line.empty()) return no_event();
    keep_only_order(Action::kDeleteCell, event);
    drop_amounts(event);
    if (event.line.empty()) event.order.clear();
  }
  if (is_of_whole_order) {
    event.quantity = 0;
    return std::nullopt;
  }
  if (Verdict verdict = read_required_id(raw, kItemField, event.action, event.item)) return verdict;
  return event.action == Action::kReturn && has_no_units ? refund_money_only(raw, event) : Verdict();
}

}  // namespace freshet
