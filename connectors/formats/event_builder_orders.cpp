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

void drop_amounts(Event& event) {
  event.quantity = 0;
  event.value = 0;
  event.currency = {};
}

}  // namespace

std::optional<WrittenAmount> EventBuilder::read_amount(Field field, const RawValue& value, bool is_needed,
                                                       Verdict& verdict) {
  if (!value.given()) return std::nullopt;
  const std::optional<WrittenAmount> amount = parse_written_amount(value.text);
  const bool is_ambiguous = decimal_comma_ && point_may_mark_thousands(value.text);
  if (amount && std::abs(amount->number) <= kMaxAmount && !is_ambiguous) {
    watch_.note_amount(field, value);
    return amount;
  }
  if (value.kind < RawValue::kList && is_missing_number(value.text)) return std::nullopt;
  if (!is_named(field) && !is_needed) {
    watch_.note_unreadable(field, value.text);
    return std::nullopt;
  }
  verdict = value.kind >= RawValue::kList
                ? misshapen_field(RejectCause::kMalformed, field, value.kind)
                : Rejection{RejectCause::kMalformed,
                            fmt::format("the {} '{}' {}", kFieldNames[field], excerpt(value.text),
                                        is_ambiguous ? "could be a fraction or thousands; write it as 2,40 or 2400"
                                                     : "is not a number up to 1e12, such as 12.50")};
  return std::nullopt;
}

Verdict EventBuilder::read_currency(const RawValue& value, CurrencyName written, Event& event) {
  // The amount's own mark wins, unless it could be that of the field's currency.
  if (value.given() && (!written.currency.is_given() || !written.shared_sign.empty())) {
    if (const std::optional<CurrencyName> named = parse_currency(value.text)) {
      written = *named;
    } else if (is_named(kCurrencyField)) {
      if (value.kind >= RawValue::kList) return misshapen_field(RejectCause::kMalformed, kCurrencyField, value.kind);
      return Rejection{RejectCause::kMalformed,
                       fmt::format("the currency '{}' is no code of three letters, such as EUR", excerpt(value.text))};
    } else {
      watch_.note_unreadable(kCurrencyField, value.text);
    }
  }
  event.currency = written.currency;
  watch_.note_currency(written);
  return std::nullopt;
}

Verdict EventBuilder::read_amounts(const RawEvent& raw, Event& event) {
  Verdict verdict;
  // Without an item, an amount that counted as absent would take back a whole order.
  const bool has_item = raw.fields[kItemField].given();
  const std::optional<WrittenAmount> quantity = read_amount(kQuantityField, raw.fields[kQuantityField], false, verdict);
  const std::optional<WrittenAmount> value = read_amount(kValueField, raw.fields[kValueField], !has_item, verdict);
  const bool is_priced = !value && is_named(kPriceField);
  const std::optional<WrittenAmount> price = is_priced
                                                 ? read_amount(kPriceField, raw.fields[kPriceField], true, verdict)
                                                 : parse_written_amount(raw.fields[kPriceField].text);
  const auto number_of = [](const std::optional<WrittenAmount>& amount) { return amount ? amount->number : 0.0; };
  double discount = std::abs(number_of(read_amount(kDiscountField, raw.fields[kDiscountField], true, verdict)));
  for (const RawValue& each : raw.discounts)
    discount += std::abs(number_of(read_amount(kDiscountField, each, true, verdict)));
  if (verdict) return verdict;

  const bool was_return = event.action == Action::kReturn;
  if (number_of(quantity) < 0 || number_of(value) < 0 || number_of(price) < 0) keep_only_order(Action::kReturn, event);
  const double units = quantity ? std::abs(quantity->number) : 1;
  if (quantity || number_of(price) < 0) event.quantity = static_cast<float>(units);
  // The price of one unit says nothing of a return of all units.
  const bool takes_all = was_return && has_item && event.quantity == 0;
  const std::optional<WrittenAmount> money = value ? value : is_priced && !takes_all ? price : std::nullopt;
  const double worth = std::abs(number_of(money)) * (value ? 1 : units) - (value && raw.shares_value ? 0 : discount);
  event.value = std::llround(std::clamp(worth, 0.0, kMaxAmount) * kMoneyUnit);
  return money && event.value > 0 ? read_currency(raw.fields[kCurrencyField], money->unit, event) : std::nullopt;
}

Verdict EventBuilder::read_line(const RawEvent& raw, Event& event) const {
  if (raw.fields[kLineField].given() || is_named(kLineField))
    return read_optional_id(raw, kLineField, event.line, kMaxIdBytes);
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
  if (Verdict verdict = read_optional_id(raw, kOrderField, event.order, kMaxIdBytes)) return verdict;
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
  if (raw.deleted) {
    if (event.action == Action::kReturn && event.line.empty()) return no_event();
    keep_only_order(Action::kDeleteCell, event);
    drop_amounts(event);
    if (event.line.empty()) event.order.clear();
  }
  if (!is_of_whole_order) return read_required_id(raw, kItemField, event.action, event.item);
  event.quantity = 0;
  return std::nullopt;
}

}  // namespace freshet
