#include "connectors/formats/misreadings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/formats/unread_fields.h"
#include "engine/base/text.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

// How a log spells its ids and times shows in its first events.
constexpr std::uint64_t kEventsToCheckSpelling = 10;
constexpr std::uint64_t kEventsForASign = 20;
constexpr std::uint64_t kSignsOfOrderTotals = 3;
constexpr std::size_t kMostSampledIds = 2048;
constexpr std::size_t kRowsOfASurvey = 1000, kBytesOfASurvey = 256 << 10;
constexpr std::uint64_t kLaterSurveyStride = 251;  // A prime, to miss no step of a pattern.

std::optional<Misreading> misread_ids(const Event& event) {
  for (const std::string* id : {&event.user, &event.item}) {
    if (const auto whole = id->ends_with(".0") ? whole_part(*id) : std::nullopt)
      return Misreading{fmt::format("ids are text, so {} is not {}", *id, *whole), "input.whole_ids", "true"};
  }
  return std::nullopt;
}

std::optional<Misreading> misread_time(const Event& event) {
  const Time seconds = event.time.value_or(0) / kSecond;
  const bool day_number = seconds >= 32'874 && seconds <= 54'789;  // 1990 to 2050.
  if (seconds >= 14'610 && seconds <= 29'220) {                    // 2010 to 2050.
    return Misreading{fmt::format("the time {} is read as seconds into 1970, but looks like days since then", seconds),
                      "input.dates", "epoch_days"};
  }
  if (!day_number) return std::nullopt;
  return Misreading{
      fmt::format("the time {} is read as seconds into 1970, but looks like a spreadsheet's day number", seconds),
      "input.dates", "spreadsheet"};
}

bool sounds_like_nobody(std::string_view id) {
  constexpr std::string_view kWords[] = {"-1",      "-",    "?",   "guest", "anonymous", "anon",
                                         "unknown", "null", "nil", "nan",   "none"};
  return std::ranges::count(kWords, lowercase(id)) > 0;
}

// The parts of a list change places, unlike those of a composite id.
bool items_are_lists(const std::vector<std::array<std::string, 2>>& sample) {
  constexpr std::string_view kListMarks = "|,;";
  std::set<std::string_view> firsts;
  for (const auto& ids : sample) {
    const std::string_view item = ids[kItemField];
    firsts.insert(item.substr(0, item.find_first_of(kListMarks)));
  }
  std::size_t lists = 0;
  for (const auto& ids : sample) {
    const std::string_view item = ids[kItemField];
    const std::size_t last = item.find_last_of(kListMarks);
    if (last != std::string_view::npos && firsts.contains(trimmed(item.substr(last + 1)))) ++lists;
  }
  return sample.size() >= kEventsForASign && 10 * lists > sample.size();
}

}  // namespace

bool is_email_address(std::string_view text) {
  const std::size_t at = text.find('@'), point = text.rfind('.');
  return at != std::string_view::npos && at > 0 && point != std::string_view::npos && point > at + 1 &&
         point + 2 < text.size() && text.find_first_of(" /") == std::string_view::npos;
}

std::string Misreading::warning() const {
  return value.empty() ? message : fmt::format("{}; if that is wrong, set {}={}", message, setting, value);
}

MisreadingWatch::MisreadingWatch(const InputSettings& settings)
    : settings_(settings),
      watches_outcome_(settings.sources[kOutcomeField].empty()),
      watches_quantity_(settings.default_type.empty()),
      watches_orders_(watches_quantity_ && settings.sources[kCountField].empty()) {}

void MisreadingWatch::note(const RawEvent& raw, const Event& event) {
  if (event.action == Action::kIdentify) note_login(event);
  if (event.action != Action::kInteract) return;
  // An alias is a machine's, and may well be made of letters of either case.
  if (!event.user.starts_with(kAliasPrefix)) note_spelling(kUserField, event.user);
  note_spelling(kItemField, event.item);
  if (!event.line.empty()) note_line(event);
  if (events_ < kEventsToCheckSpelling) {
    for (const std::optional<Misreading>& misreading : {misread_ids(event), misread_time(event)}) {
      if (misreading) signs_.push_back(*misreading);
    }
  }
  if ((events_++ & (stride_ - 1)) == 0) note_sample(event);
  if (event.type == "purchase") note_purchase(raw, event);
  if (event.rating) {
    ++rated_;
    zeros_ += *event.rating == 0 ? 1 : 0;
    ones_ += *event.rating == 100 ? 1 : 0;
    fractions_ += *event.rating % 100 != 0 ? 1 : 0;
    lowest_ = std::min(lowest_, *event.rating);
    highest_ = std::max(highest_, *event.rating);
    return;
  }
  if (const RawValue& outcome = raw.fields[kOutcomeField]; outcome.given() && watches_outcome_) {
    const std::optional<bool> flag = parse_flag_value(outcome.text);
    ++(!flag ? other_outcomes_ : *flag ? successes_ : failures_);
  }
  if (raw.fields[kQuantityField].text.starts_with('-') && watches_quantity_ && event.type.empty() &&
      parse_decimal(raw.fields[kQuantityField].text))
    ++negative_quantities_;
  if (watches_orders_ && event.type.empty() && (raw.fields[kOrderField].given() || raw.fields[kQuantityField].given()))
    ++order_lines_;
}

void MisreadingWatch::note_purchase(const RawEvent& raw, const Event& event) {
  ++purchases_;
  if (event.value == 0) return;
  if (!raw.fields[kValueField].given()) {
    ++priced_;
    return;
  }
  ++valued_;
  if (raw.shares_value || event.order.empty() || has_values_of_lines_) return;
  const std::optional<double> price = parse_amount_of_money(raw.fields[kPriceField].text);
  const ValuedLine line{event.order, event.item, event.value, price.value_or(1) * std::max(event.quantity, 1.0F)};
  const ValuedLine last = std::exchange(last_valued_, line);
  if (last.order != line.order || last.item == line.item) return;
  has_values_of_lines_ = last.value != line.value;
  // Without a price, two cups may well cost as much as one pot.
  if (last.listed != line.listed) signs_of_order_totals_ += price ? kSignsOfOrderTotals : 1;
}

void MisreadingWatch::note_spelling(Field field, const std::string& id) {
  if (saw_two_spellings_[field] || !spellings_[field].note(id)) return;
  saw_two_spellings_[field] = true;
  judged_events_ = 0;
  signs_.push_back(
      {fmt::format("the {0} '{1}' also occurs in another letter case, which counts as another {0}; if both are "
                   "one, write such ids in one case",
                   kFieldNames[field], excerpt(id)),
       fmt::format("the case of each {}", kFieldNames[field])});
}

// Such as a column `line` that holds the product line. In a change stream, an update may well change a line's item.
void MisreadingWatch::note_line(const Event& event) {
  if (saw_shared_line_ || settings_.is_change_stream()) return;
  saw_shared_line_ = event.line == last_line_[0] && event.user == last_line_[1] && event.order == last_line_[2] &&
                     event.item != item_of_last_line_;
  last_line_ = {event.line, event.user, event.order};
  item_of_last_line_ = event.item;
  if (!saw_shared_line_) return;
  judged_events_ = 0;
  signs_.push_back(
      {fmt::format("different items of one order have the line '{}', so only the newest of them counts as bought",
                   excerpt(event.line)),
       "input.line", "none"});
}

void MisreadingWatch::note_login(const Event& event) {
  if (saw_user_as_alias_ || event.alias == event.user || !spellings_[kUserField].has_seen(event.alias)) return;
  saw_user_as_alias_ = true;
  judged_events_ = 0;
  signs_.push_back(
      {fmt::format("the alias '{}' of a login is also a user, whose events stay with that user; to join two "
                   "accounts, send the old one's events again under the new id",
                   excerpt(event.alias)),
       "input.alias"});
}

void MisreadingWatch::note_record(std::string_view json) {
  if (Survey* survey = survey_for_record(Survey::kJsonPaths, json.size())) survey->add_record(json);
}

void MisreadingWatch::note_row(const std::vector<std::string>& columns, const std::vector<RawValue>& cells) {
  Survey* survey = survey_for_record(Survey::kHeader, 0);
  if (survey == nullptr) return;
  survey->add_cells(columns, cells);
  for (const RawValue& cell : cells) surveyed_bytes_ += cell.text.size();
}

Survey* MisreadingWatch::survey_for_record(Survey::Naming naming, std::size_t bytes) {
  if (std::exchange(events_at_last_record_, events_) == events_ || settings_.has_vendor_preset() ||
      ++records_ < survey_stride_)
    return nullptr;
  records_ = 0;
  if (survey_ && (survey_->rows >= kRowsOfASurvey || surveyed_bytes_ >= kBytesOfASurvey)) {
    const std::size_t known = signs_.size();
    judge_survey(signs_);
    if (signs_.size() > known) judged_events_ = 0;
    survey_.reset();
    surveyed_bytes_ = 0;
    survey_stride_ = kLaterSurveyStride;
  }
  if (!survey_) survey_.emplace(naming, settings_);
  surveyed_bytes_ += bytes;
  return &*survey_;
}

void MisreadingWatch::judge_survey(std::vector<Misreading>& found) const {
  if (!survey_) return;
  const auto add = [&found](std::string message, const std::string& setting) {
    if (std::ranges::count(found, setting, &Misreading::setting) == 0) found.push_back({std::move(message), setting});
  };
  if (const auto deletes = deletes_in(*survey_); deletes && settings_.deleted.empty()) {
    add(fmt::format("rows with {0} count as interest; if they are deletes, set input.deleted={0}",
                    excerpt(deletes->text(), 200)),
        "input.deleted");
  }
  // Among other kinds of event, a filter on the status would leave out the returns too.
  for (const auto& [setting, condition] : void_orders_in(*survey_, settings_)) {
    if (purchases_ + order_lines_ < events_) break;
    add(fmt::format("orders that are {} count like the others; to leave them out, add {} to {}",
                    fmt::join(condition.values, " or "), excerpt(condition.text(), 200), setting),
        setting);
  }
  const auto total = amounts_named(*survey_, {"total", "amount", "linetotal", "lineamount", "rowtotal", "subtotal"});
  if (total && purchases_ > 0 && valued_ + priced_ == 0 && settings_.sources[kValueField].empty()) {
    add(fmt::format("the purchases earn nothing; if '{0}' is the money for all units of a line, set input.value={0}",
                    excerpt(*total, 200)),
        "input.value");
  }
  const auto discount = amounts_named(*survey_, {"discount", "discountamount", "linediscount"});
  if (discount && priced_ > 0 && settings_.sources[kDiscountField].empty()) {
    add(fmt::format("the purchases earn their full price; if '{0}' is the money that is taken off a line, set "
                    "input.discount={0}",
                    excerpt(*discount, 200)),
        "input.discount");
  }
  // In a thin sample of a large catalogue, no item need repeat.
  if (survey_stride_ > 1 || !settings_.sources[kItemField].empty()) return;
  const std::vector<std::string>& paths = survey_->paths;
  const auto item = std::ranges::min_element(paths, {}, [this](const std::string& path) {
    const auto meaning = survey_->is_top_level(path) ? common_meaning(path, Content::kEvents) : std::nullopt;
    return meaning && meaning->field == kItemField ? meaning->rank : UINT8_MAX;
  });
  if (item == paths.end() || !numbers_order_lines(*survey_, *item)) return;
  const auto product =
      std::ranges::find_if(paths, [&](const auto& path) { return path != *item && names_products(*survey_, path); });
  const bool counts = counts_order_lines(*survey_, *item);
  // Without another sign, a small log of users who all have the items 1, 2 and 3 would pass for one of orders.
  if (product == paths.end() && (!counts || purchases_ + order_lines_ < events_ || events_ < kEventsForASign)) return;
  add(fmt::format("'{}' is read as the item, but {}; if so, set input.item{}", excerpt(*item),
                  counts ? "seems to count the lines of each order" : "never repeats, like the id of an order's line",
                  product == paths.end() ? " to the product's column" : "=" + excerpt(*product, 200)),
      "input.item");
}

// The amount stays as it was read: every reader of a topic must get the same event, whatever it has seen before.
void MisreadingWatch::note_amount(Field field, const RawValue& amount) {
  if (amount.kind == RawValue::kNumber) return;
  const std::size_t mark = amount.text.find_last_of(".,");
  if (mark == std::string_view::npos) return;
  saw_decimal_comma_ = saw_decimal_comma_ || amount.text[mark] == ',';
  if (point_in_doubt_ || !point_may_mark_thousands(amount.text)) return;
  point_in_doubt_ = Misreading{
      fmt::format("the {} '{}' is read as a fraction, but others have a decimal comma; write thousands without a point",
                  kFieldNames[field], excerpt(amount.text)),
      setting_of(Content::kEvents, field)};
}

void MisreadingWatch::note_currency(const CurrencyName& name) {
  if (!name.currency.is_given()) return;
  const Currency last = std::exchange(last_currency_, name.currency);
  saw_currencies_ = saw_currencies_ || (last.is_given() && last != name.currency);
  if (!name.shared_sign.empty()) guessed_currency_ = name;
}

void MisreadingWatch::note_unread(Field field, const std::string& flaw, std::string_view or_else) {
  if (std::exchange(was_unreadable_[field], true)) return;
  const std::string setting = setting_of(Content::kEvents, field);
  signs_.push_back({fmt::format("{}, so the {} counts as absent{}; set {} to name the field and reject such events, or "
                                "to none if it means something else",
                                flaw, kFieldNames[field], or_else, setting),
                    setting});
}

void MisreadingWatch::note_position_zero() {
  if (std::exchange(saw_position_zero_, true)) return;
  signs_.push_back({"an impression has the position 0, so its place counts as unknown, since places count from 1",
                    "input.first_position", "0"});
}

void MisreadingWatch::note_stand_ins(const std::vector<Field>& fields, const InputSettings& settings) {
  // Settings that miss the ids too were made for another shape, as for the topic that a file backfills.
  if (!settings.preset.empty() || std::ranges::any_of(fields, [](Field field) { return field <= kItemField; })) return;
  for (const Field field : fields) {
    const std::string setting = setting_of(Content::kEvents, field);
    signs_.push_back({fmt::format("{} is '{}', which was not found, so '{}' is read in its place", setting,
                                  fmt::join(settings.sources[field], ","), kFieldNames[field]),
                      setting});
  }
}

void MisreadingWatch::note_sample(const Event& event) {
  if (sample_.size() == kMostSampledIds) {
    for (std::size_t at = 1; at < kMostSampledIds / 2; ++at) sample_[at] = std::move(sample_[2 * at]);
    sample_.resize(kMostSampledIds / 2);
    stride_ *= 2;
  }
  sample_.push_back({event.user, event.item});
}

void MisreadingWatch::judge_ratings(std::vector<Misreading>& found) const {
  if (rated_ < kEventsForASign) return;
  if (lowest_ == highest_) {
    found.push_back(
        {fmt::format("every rating is {}, which tells no item from another", lowest_ / 100.0), "input.rating", "none"});
  } else if (zeros_ + ones_ == rated_) {
    found.push_back(
        {"every rating is 0 or 1; if 0 means shown and not chosen, name the field in input.outcome and set "
         "input.rating=none",
         "input.outcome"});
  } else if (2 * zeros_ > rated_ && lowest_ == 0) {
    found.push_back(
        {fmt::format("{}% of the ratings are 0, which counts as the worst, not as unrated", 100 * zeros_ / rated_),
         "input.unrated", "0"});
  } else if (lowest_ >= 0 && highest_ > 2000 && fractions_ == 0 && 4 * ones_ > rated_) {
    found.push_back(
        {fmt::format("the ratings look like counts: many are 1, and they go up to {}; if so, name the field "
                     "in input.count and set input.rating=none",
                     highest_ / 100),
         "input.count"});
  }
}

void MisreadingWatch::judge_ids(std::vector<Misreading>& found) const {
  const auto mails = std::ranges::count_if(sample_, [](const auto& ids) { return is_email_address(ids[kItemField]); });
  if (2 * static_cast<std::size_t>(mails) > sample_.size())
    found.push_back({"the items are e-mail addresses, which every list would show; check input.item", "input.item"});
  if (items_are_lists(sample_))
    found.push_back({"the items look like lists of ids, but each counts as one; give each id a row", "input.item"});
  for (const Field field : {kUserField, kItemField}) {
    std::map<std::string_view, std::size_t> counts;
    for (const auto& ids : sample_) ++counts[ids[field]];
    if (sample_.size() < 2 * kEventsForASign || counts.size() < 5) continue;
    const auto commonest = [&counts] {
      return *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
    };
    const auto [id, count] = commonest();
    counts.erase(id);
    const std::size_t second = commonest().second;
    // No customer stands out as far as all guests together do, whereas a product may.
    const bool is_odd = sounds_like_nobody(id) || id.find_first_not_of('0') == std::string_view::npos;
    const bool is_crowd = field == kUserField && counts.size() >= kEventsForASign &&
                          count >= (is_odd ? 2 : 5) * second && count >= kEventsForASign / 4 &&
                          (is_odd ? 50 : 10) * count >= sample_.size();
    if (!is_crowd && (4 * count < sample_.size() || count < 4 * second)) continue;
    Misreading sign{fmt::format("the {} '{}' has about {}% of the events", kFieldNames[field], excerpt(id),
                                100 * count / sample_.size()),
                    "input.missing"};
    if (sounds_like_nobody(id)) {
      sign.message += ", and counts as one id";
      sign.value = fmt::format("{}{}{}", id, settings_.missing.empty() ? "" : ",", fmt::join(settings_.missing, ","));
    } else {
      sign.message += "; if it stands for none, add it to input.missing";
    }
    found.push_back(std::move(sign));
  }
}

std::vector<Misreading> MisreadingWatch::news(bool at_end) {
  if (events_ == judged_events_ || (!at_end && events_ < 2 * judged_events_)) return {};
  judged_events_ = events_;
  std::vector<Misreading> found = signs_;
  judge_ratings(found);
  judge_ids(found);
  judge_survey(found);
  if (failures_ > 0 && successes_ > 0 && other_outcomes_ == 0) {
    found.push_back({fmt::format("a field such as click or label is 0 in {} of {} events, which all count as interest; "
                                 "name it in input.outcome, or set that to none",
                                 failures_, events_),
                     "input.outcome"});
  }
  if (negative_quantities_ > 0) {
    found.push_back({"events without a type have negative quantities, which count as interest and not as returns",
                     "input.default_type", "purchase"});
  } else if (2 * order_lines_ > events_) {
    const std::string type = survey_ ? type_of_order_lines(*survey_) : "purchase";
    found.push_back({fmt::format("events without a type have an order or a quantity, but do not count as {}s", type),
                     "input.default_type", type});
  }
  if (signs_of_order_totals_ >= kSignsOfOrderTotals && !has_values_of_lines_) {
    found.push_back(
        {"the lines of an order all have the same value, and each earns it; if that is the order's total, set "
         "input.value=none and name the price of a unit in input.price",
         "input.value"});
  }
  if (saw_decimal_comma_ && point_in_doubt_) found.push_back(*point_in_doubt_);
  // Nearly all who write $ and nothing else mean the only currency that they have.
  if (const std::string_view sign = guessed_currency_.shared_sign; !sign.empty() && (saw_currencies_ || sign != "$")) {
    found.push_back(
        {fmt::format("amounts with the sign {} are read as the currency {}; if they are in another, give its "
                     "code in a field `currency`",
                     sign, guessed_currency_.currency.name()),
         "input.currency"});
  }
  std::erase_if(found, [this](const Misreading& each) { return !told_.insert(each.setting).second; });
  return found;
}

}  // namespace freshet
