#include "app/inspection/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "app/inspection/feedback_guesser.h"
#include "app/inspection/field_guesser.h"
#include "app/inspection/trial.h"
#include "app/inspection/vendors.h"
#include "app/messages/log_use.h"
#include "connectors/formats/order_lines.h"
#include "connectors/formats/type_guesser.h"
#include "connectors/formats/unread_fields.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxSuggestedTypes = 40, kMaxGuessedColumns = 30, kMaxNamedPaths = 8;

std::string quoted_names(std::vector<std::string> names, std::size_t most = kMaxNamedPaths) {
  const bool more = names.size() > most;
  names.resize(std::min(names.size(), most));
  for (std::string& name : names) name = fmt::format("'{}'", excerpt(name));
  return fmt::format("{}{}", fmt::join(names, ", "), more ? " and more" : "");
}

class Adviser {
 public:
  Adviser(const Sample& sample, const SettingValues& given, Time now)
      : sample_(sample), trial_(sample, given, now), survey_(sample.survey(trial_.settings())) {}

  Advice advise() {
    const Trial untouched = trial_;
    const std::string preset = apply_preset();
    if (lacks_ids() && advise_as_catalogue(untouched, preset)) return trial_.advice;
    const Trial with_preset = trial_;
    place_fields();
    const bool is_ragged =
        survey_.naming == Survey::kPositions && 5 * trial_.rejected(RejectCause::kMalformed) > trial_.result().records;
    if (is_ragged) doubt("The rows differ in width. If each lists several items, make a row for each user and item.");
    if (is_ragged || lacks_ids()) {
      // Advice that does not work is worse than none.
      std::vector<std::string> doubts = std::move(trial_.advice.doubts);
      trial_ = with_preset;
      if (doubts.empty() && survey_.rows > 0)
        doubts.emplace_back("Cannot tell where the user and the item are. Set input.user and input.item.");
      trial_.advice.doubts = std::move(doubts);
      return trial_.advice;
    }
    settle_dates();
    place_deletes();
    name_types();
    settle_dates();
    place_feedback();
    place_extras();
    heed_misreadings();
    const auto timed = [](const Event& event) { return event.time.has_value(); };
    if (!trial_.result().events.empty() && std::ranges::none_of(trial_.result().events, timed))
      trial_.advice.notes.emplace_back(
          "No event has a time, so the order of the rows decides which is newer, and nothing ages.");
    const auto is_timed_purchase = [](const Event& event) { return event.type == "purchase" && event.time; };
    const auto has_time_of_day = [&](const Event& event) {
      return is_timed_purchase(event) && *event.time % kDay != 0;
    };
    if (std::ranges::any_of(trial_.result().events, is_timed_purchase) &&
        std::ranges::none_of(trial_.result().events, has_time_of_day))
      trial_.advice.notes.emplace_back(
          "The purchases have only a date, which counts as its first moment. So a click on the same day earns no "
          "credit for them. Export the time of day too, if you can.");
    return trial_.advice;
  }

 private:
  const EventTypes& types() const { return trial_.settings().engine.types; }
  void doubt(std::string text) { trial_.advice.doubts.push_back(std::move(text)); }
  bool is_given(Field field) const { return trial_.is_given(setting_of(Content::kEvents, field)); }

  // Reads the sample as if every type were known, because an unknown type hides a record's other errors.
  Trial with_all_types() const {
    Trial lenient = trial_;
    if (trial_.rejected(RejectCause::kUnknownType) == 0) return lenient;
    // First ignore the unclear types, which may be events without ids, such as heartbeats. If that leaves nothing,
    // count them, since some type must carry the ids.
    for (const char* unclear_weight : {"0", "1"}) {
      lenient = trial_;
      for (const auto& [place, rejection] : trial_.result().rejections) {
        const std::string_view meaning = guess_type(rejection.type);
        const char* weight = meaning.empty() ? unclear_weight : is_guess_with_item(meaning) ? "1" : "0";
        if (!rejection.type.empty() && !lenient.settings().engine.types.weights().contains(rejection.type) &&
            lenient.advice.settings.size() < 2 * kMaxSuggestedTypes)
          lenient.suggest("weights." + rejection.type, weight, "");
      }
      lenient.read();
      if (!lenient.result().events.empty() || lenient.without_ids() > 0) break;
    }
    return lenient;
  }

  std::size_t records_without_ids() const {
    return trial_.result().problem.empty() ? with_all_types().without_ids() : SIZE_MAX;
  }

  bool lacks_ids() const {
    if (!trial_.result().problem.empty()) return true;
    const Trial lenient = with_all_types();
    return lenient.without_ids() > 0 &&
           10 * lenient.without_ids() > 9 * (lenient.result().records - lenient.result().left_out);
  }

  std::string apply_preset() {
    if (trial_.is_given("input.preset") || trial_.is_given("input.row") || is_given(kItemField)) return "";
    std::string preset = recognize_preset(survey_);
    if (preset.empty()) return "";
    trial_.suggest("input.preset", preset, fmt::format("by its fields; `freshet preset {}` prints it", preset));
    trial_.read();
    survey_ = sample_.survey(trial_.settings());
    return preset;
  }

  bool advise_as_catalogue(const Trial& untouched, const std::string& preset) {
    const std::optional<std::string> id = FieldGuesser(survey_, types()).catalogue_id();
    const bool is_shopify = survey_.holds("Handle") && survey_.holds("Variant SKU");
    if (!id && !is_shopify) return false;
    trial_ = untouched;
    trial_.advice.content = Content::kCatalogue;
    if (is_shopify || !preset.empty()) trial_.suggest("items.preset", is_shopify ? "shopify" : preset, "by its fields");
    trial_.read();
    if (id && survey_.naming != Survey::kPositions && trial_.result().events.empty()) {
      trial_.suggest("items.id", *id, "only a guess: check it");
      trial_.read();
    }
    trial_.advice.notes.emplace_back(
        "This looks like a catalogue of items, not a log. Load it beside a log, with --items FILE or kafka.items.");
    return true;
  }

  // Whether the decoder would find the field at these paths without any further setting.
  bool found_anyway(Field field, const std::vector<std::string>& paths) const {
    const std::vector<std::string>& of_preset = trial_.settings().input.sources[field];
    if (!of_preset.empty())
      return std::ranges::all_of(paths,
                                 [&](const std::string& path) { return std::ranges::count(of_preset, path) > 0; });
    std::multimap<int, std::string> by_rank;
    for (const std::string& path : survey_.paths) {
      const auto meaning = survey_.is_top_level(path) ? common_meaning(path, Content::kEvents) : std::nullopt;
      if (meaning && meaning->field == field) by_rank.emplace(meaning->rank, path);
      if (meaning && meaning->field == kDateField && field == kTimeField) by_rank.emplace(meaning->rank + 10, path);
    }
    if (by_rank.empty() || by_rank.begin()->second != paths[0] || by_rank.count(by_rank.begin()->first) > 1)
      return false;
    // In JSON, each record falls back to whichever common name it has.
    return paths.size() == 1 ||
           (survey_.naming == Survey::kJsonPaths && std::ranges::all_of(paths, [&](const std::string& path) {
              return std::ranges::any_of(by_rank, [&](const auto& each) { return each.second == path; });
            }));
  }

  FieldGuesser guesser_of_free_paths() const {
    FieldGuesser guesser(survey_, types());
    for (std::uint8_t field = 0; field < kFieldCount; ++field) {
      if (field <= kItemField && !is_given(Field{field})) continue;
      for (const std::string& path : trial_.settings().input.sources[field]) guesser.reserve(path);
    }
    return guesser;
  }

  // Assigns the user and the item when their names give no hint. That works only if exactly enough paths look like ids
  // or, in a file without a header, if the first two columns do. Otherwise it records a doubt and returns false.
  bool guess_ids_by_values(const FieldGuesser& guesser, std::map<Field, FieldGuess>& guesses) {
    std::vector<Field> open;
    for (const auto& [field, guess] : guesses) {
      if (field <= kItemField && guess.paths.empty()) open.push_back(field);
    }
    const std::vector<std::string> ids = guesser.possible_ids();
    const bool in_order =
        survey_.naming == Survey::kPositions && ids.size() > 2 && ids[0] == "1" && ids[1] == "2" && ids.size() <= 4;
    if (open.empty() || ids.size() == open.size() || in_order) {
      for (std::size_t at = 0; at < open.size(); ++at) guesses[open[at]].paths = {ids[at]};
      return true;
    }
    std::vector<std::string> reasons;
    for (const std::string& column : survey_.blank_columns()) {
      const std::optional<NameMeaning> meaning = common_meaning(column, Content::kEvents);
      if (meaning && std::ranges::count(open, meaning->field) > 0)
        doubt(fmt::format("The column '{}' is blank in every row of the sample.", excerpt(column)));
    }
    for (const std::string& path : survey_.paths) {
      const std::string_view objection = guesser.objection(open.back(), path);
      if (!objection.empty() && reasons.size() < kMaxNamedPaths)
        reasons.push_back(fmt::format("'{}' {}", excerpt(path), objection));
    }
    doubt(fmt::format("Cannot tell where the {} {}: {}. Set {}. A log needs a row or an array element for each item.",
                      open.size() == 2 ? "user and the item" : kFieldNames[open[0]], open.size() == 2 ? "are" : "is",
                      ids.size() > open.size() || reasons.empty()
                          ? "it could be " + (ids.empty() ? "nowhere" : quoted_names(ids))
                          : fmt::format("{}", fmt::join(reasons, ", ")),
                      survey_.naming == Survey::kPositions ? "input.columns"
                      : open.size() == 2                   ? "input.user and input.item"
                                                           : setting_of(Content::kEvents, open[0])));
    return false;
  }

  void place_columns(const std::map<Field, FieldGuess>& guesses) {
    std::vector<std::string> columns;
    for (const std::string& path : survey_.paths)
      columns.resize(std::max<std::size_t>(columns.size(), std::stoul(path)), "-");
    for (const auto& [field, guess] : guesses) {
      if (!guess.paths.empty()) columns[std::stoul(guess.paths[0]) - 1] = kFieldNames[field];
    }
    trial_.suggest("input.columns", fmt::format("{}", fmt::join(columns, ",")),
                   "only a guess: check which is the user and which the item");
    trial_.read();
  }

  void suggest_paths(Field field, const FieldGuess& guess) {
    trial_.suggest(setting_of(Content::kEvents, field), fmt::format("{}", fmt::join(guess.paths, ",")),
                   !guess.line_id.empty() ? fmt::format("'{}' {}", excerpt(guess.line_id),
                                                        counts_order_lines(survey_, guess.line_id)
                                                            ? "counts the lines of each order"
                                                            : "never repeats, like the id of an order's line")
                   : guess.by_name        ? "by its name"
                   : field <= kItemField  ? "only a guess: check it"
                                          : "by its values");
  }

  void place_fields() {
    const bool by_position = survey_.naming == Survey::kPositions;
    const bool has_preset = trial_.settings().input.has_vendor_preset();
    if (by_position && (trial_.result().problem.empty() || survey_.paths.size() > kMaxGuessedColumns)) return;
    const std::size_t missed = records_without_ids();
    if (has_preset && missed == 0) return;
    FieldGuesser guesser = guesser_of_free_paths();
    std::map<Field, FieldGuess> guesses;
    for (const Field field : {kUserField, kItemField, kTypeField, kTimeField, kRatingField}) {
      if (by_position || (!is_given(field) && (!has_preset || field == kItemField)))
        guesses[field] = guesser.guess(field);
    }
    if (lacks_ids() && !guess_ids_by_values(guesser, guesses)) return;
    if (by_position) return place_columns(guesses);
    if (guesses.contains(kItemField)) line_id_ = guesses[kItemField].line_id;

    // Judge the guesses for ids by how many records they fix, and the other guesses by how many they break.
    const Trial before = trial_;
    for (const auto& [field, guess] : guesses) {
      if (field <= kItemField && (missed > 0 || !guess.line_id.empty()) && !guess.paths.empty() &&
          !found_anyway(field, guess.paths))
        suggest_paths(field, guess);
    }
    if (guesses.contains(kTypeField) && !guesses[kTypeField].paths.empty() &&
        !found_anyway(kTypeField, guesses[kTypeField].paths))
      suggest_paths(kTypeField, guesses[kTypeField]);
    if (trial_.advice.settings.size() > before.advice.settings.size()) trial_.read();
    if (has_preset && records_without_ids() >= missed) trial_ = before;
    for (const Field field : {kTimeField, kRatingField}) {
      if (guesses.contains(field)) try_paths(field, guesses[field]);
    }
  }

  void try_paths(Field field, const FieldGuess& guess) {
    if (guess.paths.empty() || (field <= kPriceField && found_anyway(field, guess.paths))) return;
    const Trial before = trial_;
    suggest_paths(field, guess);
    trial_.read();
    // Ambiguous dates do not count against the guess, because settle_dates handles them later.
    const bool is_time =
        field == kTimeField && std::ranges::any_of(survey_.at(guess.paths[0]).texts, [](const std::string& text) {
          return parse_time(text, DateStyle::kDayFirst) || parse_time(text, DateStyle::kMonthFirst);
        });
    const std::size_t spoiled =
        trial_.result().rejections.size() - (is_time ? trial_.rejected(RejectCause::kBadTime) : 0);
    if (before.result().problem.empty() && spoiled > before.result().rejections.size() + trial_.result().records / 10)
      trial_ = before;
  }

  void place_deletes() {
    const std::optional<FilterCondition> deletes = deletes_in(survey_);
    if (!deletes || !trial_.settings().input.deleted.empty()) return;
    const std::vector<std::string> type_paths = trial_.settings().input.sources[kTypeField];
    const bool is_type = std::ranges::count(type_paths, deletes->path) > 0 || found_anyway(kTypeField, {deletes->path});
    // If the same field is the event's type, the value `delete` already deletes, and the user may have mapped the other
    // values.
    if (is_type && (is_given(kTypeField) || trial_.rejected(RejectCause::kUnknownType) == 0)) return;
    const Trial before = trial_;
    if (is_type) trial_.suggest("input.type", "none", "it tells what happened to a row, not what a user did");
    trial_.suggest("input.deleted", deletes->text(), "by its values");
    trial_.read();
    if (!trial_.settings().input.deleted.empty() && trial_.result().problem.empty() &&
        trial_.without_ids() <= before.without_ids() + before.rejected(RejectCause::kUnknownType) / 2)
      return;
    trial_ = before;
    doubt(
        fmt::format("Cannot tell how to read the deletes that '{}' marks. See input.deleted.", excerpt(deletes->path)));
  }

  // Repeats until no new type turns up, because a record is rejected for its first unknown type, which may hide others.
  void name_types() {
    const Trial before = trial_;
    std::vector<std::string> names, unclear;
    for (std::size_t known = SIZE_MAX; known != names.size() && names.size() <= kMaxSuggestedTypes;) {
      known = names.size();
      std::set<std::string> found;
      for (const auto& [place, rejection] : trial_.result().rejections) found.insert(rejection.type);
      for (const std::string& type : found) {
        if (type.empty() || std::ranges::count(names, type) > 0 || names.size() > kMaxSuggestedTypes) continue;
        names.push_back(type);
        const std::string meaning(guess_type(type));
        if (meaning.empty()) unclear.push_back(type);
        if (meaning.empty() || meaning == InputSettings::kIgnoredType) {
          trial_.suggest("weights." + type, "0", "ignores it; give it a weight if it shows interest");
        } else {
          trial_.suggest("types." + type, meaning, "by its name: check it");
        }
      }
      if (known != names.size()) trial_.read();
    }
    const auto is_numbered = [](const std::string& type) { return parse_decimal(type).has_value(); };
    const auto teaches = [this](const Event& event) {
      return event.action == Action::kDescribeItem ||
             (event.action == Action::kInteract && takes_effect(event, types()));
    };
    const bool leaves_nothing = std::ranges::none_of(trial_.result().events, teaches) &&
                                (trial_.result().rejections.empty() || unclear.size() == names.size());
    if (names.size() > kMaxSuggestedTypes) {
      trial_ = before;
      doubt(
          fmt::format("There are over {} unknown types. If that field is not the kind of event, set input.type to the "
                      "one that is, or to none.",
                      kMaxSuggestedTypes));
    } else if (!names.empty() && (leaves_nothing || std::ranges::any_of(unclear, is_numbered))) {
      trial_ = before;
      doubt(fmt::format(
          "Cannot tell what the types {} mean. Name each as one of Freshet's, as in types.NAME=purchase, or "
          "set types.NAME=ignore.",
          quoted_names(names, kMaxSuggestedTypes)));
    }
  }

  // One unambiguous date, such as 31/01/2024, settles the order of day and month for all.
  void settle_dates() {
    const std::size_t bad_times = trial_.rejected(RejectCause::kBadTime);
    if (trial_.settings().input.dates != DateStyle::kAuto || bad_times == 0 || doubts_dates_) return;
    std::multimap<std::size_t, Trial> by_failures;
    for (const char* style : {"day_first", "month_first", "compact"}) {
      Trial styled = trial_;
      styled.suggest("input.dates", style, "the dates that can be read only one way say so");
      styled.read();
      const std::size_t failures = styled.rejected(RejectCause::kBadTime);
      by_failures.emplace(failures, std::move(styled));
    }
    const auto& [failures, best] = *by_failures.begin();
    if (failures >= bad_times) return;
    doubts_dates_ = by_failures.count(failures) > 1;
    if (doubts_dates_)
      return doubt(
          "Cannot tell whether the day or the month comes first. Set input.dates to day_first or month_first.");
    trial_ = best;
  }

  void place_counts(FieldGuesser& guesser) {
    const auto suspects_counts = [](const Misreading& each) { return each.setting == "input.count"; };
    const auto is_too_large = [](const auto& each) { return each.second.message.ends_with("input.count"); };
    const bool rated =
        std::ranges::any_of(trial_.result().events, [](const Event& event) { return event.rating.has_value(); });
    const auto large = static_cast<std::size_t>(std::ranges::count_if(trial_.result().rejections, is_too_large));
    if (100 * large <= trial_.result().records && std::ranges::none_of(trial_.result().misreadings, suspects_counts)) {
      if (!rated) try_paths(kCountField, guesser.guess(kCountField));
      return;
    }
    const std::string reason = "these are counts, not ratings";
    if (survey_.naming == Survey::kPositions && !trial_.is_given("input.columns")) {
      std::vector<std::string> uses;
      uses.reserve(trial_.result().columns.size());
      for (const auto& [name, use] : trial_.result().columns)
        uses.push_back(use == "rating" ? "count" : use.empty() ? "-" : use);
      trial_.suggest("input.columns", fmt::format("{}", fmt::join(uses, ",")), reason);
      trial_.suggest("input.count", "count", reason);
    } else if (const FieldGuess rating = FieldGuesser(survey_, types()).guess(kRatingField);
               !rating.paths.empty() && !is_given(kRatingField)) {
      trial_.suggest("input.count", rating.paths[0], reason);
      trial_.suggest("input.rating", "none", reason);
    }
    trial_.read();
  }

  // Some exports use "price" for a line's total. To detect that, look at products that were bought in different
  // quantities: the true unit price is the one that stays the same.
  bool prices_are_totals() const {
    std::set<std::pair<std::string, long long>> as_units, as_totals;
    for (const Event& event : trial_.result().events) {
      if (event.quantity == 0) continue;
      const double cents = 100 * static_cast<double>(event.value) / kMoneyUnit / event.quantity;
      as_units.emplace(event.item, std::llround(std::min(cents, 1e18)));
      as_totals.emplace(event.item, std::llround(std::min(cents / event.quantity, 1e18)));
    }
    return as_totals.size() < as_units.size();
  }

  void place_money(FieldGuesser& guesser) {
    // A price is read without any setting, but a field with what was really paid is better.
    const auto earns = [this] {
      Trial unpriced = trial_;
      unpriced.suggest("input.price", "none", "");
      unpriced.read();
      return std::ranges::any_of(unpriced.result().events, [](const Event& event) { return event.value > 0; });
    };
    if (!earns()) try_paths(kValueField, guesser.guess(kValueField));
    if (earns() || is_given(kPriceField)) return;
    const Trial before = trial_;
    const FieldGuess price = guesser.guess(kPriceField);
    try_paths(kPriceField, price);
    if (price.paths.empty() || is_given(kValueField) || !prices_are_totals()) return;
    trial_ = before;
    trial_.suggest("input.value", price.paths[0], "it grows with the quantity, so it is the money for all units");
    trial_.read();
  }

  void place_purchases(FieldGuesser& guesser) {
    const auto any = [this](auto test) { return std::ranges::any_of(trial_.result().events, test); };
    const auto is_purchase = [](const Event& event) { return event.type == "purchase"; };
    const auto says_its_kind = [](const Event& event) { return !event.type.empty() || event.rating.has_value(); };
    FieldGuesser own = guesser;
    const FieldGuess order = own.guess(kOrderField), quantity = own.guess(kQuantityField);
    const auto is_usual = [this](const FieldGuess& guess) {
      return !guess.paths.empty() && 2 * survey_.at(guess.paths[0]).rows.size() > survey_.rows;
    };
    const auto is_interaction = [](const Event& event) { return event.action == Action::kInteract; };
    if (any(is_interaction) && !any(says_its_kind) && (is_usual(order) || is_usual(quantity)) &&
        trial_.settings().input.sources[kCountField].empty()) {
      trial_.suggest("input.default_type", type_of_order_lines(survey_),
                     "the events have no type, but an order or a quantity");
      trial_.read();
    }
    if (!any(is_order_line)) return;
    for (const Field field : {kOrderField, kQuantityField}) try_paths(field, guesser.guess(field));
    place_money(guesser);
    // Use the line id only if all events are purchases. Several returns may carry the same line id, and would count as
    // one.
    const auto is_ordered = [&](const Event& event) { return is_purchase(event) && !event.order.empty(); };
    if (!line_id_.empty() && std::ranges::all_of(trial_.result().events, is_ordered))
      try_paths(kLineField, {{line_id_}});
    // Filter by order status only if all events are purchases. Otherwise the status may mark a return, which must be
    // kept.
    if (!std::ranges::all_of(trial_.result().events, is_purchase)) return;
    const auto conditions = void_orders_in(survey_, trial_.settings().input);
    for (const auto& [setting, condition] : conditions)
      trial_.suggest(setting, condition.text(), "these orders would count as purchases");
    if (!conditions.empty()) trial_.read();
  }

  void place_extras() {
    const InputSettings input = trial_.settings().input;
    if (input.has_vendor_preset()) return;
    FieldGuesser guesser = guesser_of_free_paths();
    for (const Field field : {kUserField, kItemField, kTypeField, kRatingField}) guesser.guess(field);
    for (const FilterCondition& condition : input.filter) guesser.reserve(condition.path);
    place_counts(guesser);
    const auto any = [this](auto test) { return std::ranges::any_of(trial_.result().events, test); };
    place_purchases(guesser);
    if (is_given(kOutcomeField) || any([](const Event& event) { return event.rating.has_value(); })) return;
    const FieldGuess outcome = guesser.guess(kOutcomeField);
    try_paths(kOutcomeField, outcome);
    const std::vector<std::string> flags = guesser.flags();
    if (outcome.paths.empty() && !flags.empty() && !any([](const Event& event) { return !event.type.empty(); })) {
      doubt(
          fmt::format("Cannot tell what 0 and 1 mean in {}. Every row counts as interest; if 0 means that there was "
                      "none, name the field in input.outcome.",
                      quoted_names(flags)));
    }
  }

  void place_feedback() {
    if (trial_.settings().input.has_vendor_preset() || survey_.naming == Survey::kPositions) return;
    const auto none = [this](auto test) { return std::ranges::none_of(trial_.result().events, test); };
    const auto is_free = [this](const std::string& source) {
      return std::ranges::none_of(trial_.settings().input.sources,
                                  [&source](const auto& paths) { return std::ranges::count(paths, source) > 0; });
    };
    const Trial before = trial_;
    std::vector<std::string> context = guess_context(survey_);
    std::erase_if(context, std::not_fn(is_free));
    if (!context.empty() && none([](const Event& event) { return event.context != nullptr; })) {
      trial_.suggest("input.context", fmt::format("{}", fmt::join(context, ",")),
                     "a first-time visitor then gets what is chosen there");
    }
    const EngagementGuess engagement = guess_engagement(survey_);
    if (!engagement.path.empty() && !is_given(kEngagementField) && is_free(engagement.path) &&
        (!engagement.length.empty() || none([](const Event& event) { return event.engagement.has_value(); }))) {
      trial_.suggest("input.engagement", engagement.path, "what was left at once then counts for little");
      if (!engagement.length.empty())
        trial_.suggest("input.length", engagement.length, "the engagement is a share of this");
    }
    if (trial_.advice.settings.size() == before.advice.settings.size()) return;
    trial_.read();
    if (trial_.result().events.size() < before.result().events.size()) trial_ = before;
  }

  void heed_misreadings() {
    const std::vector<Misreading> misreadings = trial_.result().misreadings;
    const std::size_t before = trial_.advice.settings.size();
    for (const Misreading& misreading : misreadings) {
      if (!misreading.value.empty()) trial_.suggest(misreading.setting, misreading.value, misreading.message);
    }
    if (trial_.advice.settings.size() > before) trial_.read();
    for (const Misreading& misreading : trial_.result().misreadings)
      doubt(fmt::format("Check this: {}.", misreading.warning()));
  }

  const Sample& sample_;
  Trial trial_;
  Survey survey_;
  std::string line_id_;  // A path whose name suggests the item, but which holds the ids of order lines.
  bool doubts_dates_ = false;
};

}  // namespace

bool gives_something(const DryRun& dry_run, const EventTypes& types) {
  // Ignored events give logins too, so logins count only in a table that has no items.
  const bool lacks_items = !dry_run.columns.empty() && std::ranges::none_of(dry_run.columns, [](const auto& column) {
    return column.second == "item";
  });
  return std::ranges::any_of(dry_run.events, [&](const Event& event) {
    return (event.action != Action::kIdentify || lacks_items) && takes_effect(event, types);
  });
}

Advice advise(const Sample& sample, const SettingValues& given, Time now) {
  return Adviser(sample, given, now).advise();
}

}  // namespace freshet
