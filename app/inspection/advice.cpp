#include "app/inspection/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/inspection/field_guesser.h"
#include "connectors/files/misreadings.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxSuggestedTypes = 40, kMaxGuessedColumns = 30;

class Adviser {
 public:
  Adviser(const Sample& sample, SettingValues given, Time now)
      : sample_(sample),
        values_(std::move(given)),
        now_(now),
        settings_(Settings::from(values_)),
        survey_(sample.survey(settings_)) {}

  Advice advise() {
    try_again();
    if (!dry_run().problem.empty() && FieldGuesser(survey_, settings_.engine.types).looks_like_catalogue()) {
      advice_.notes.emplace_back(
          "This looks like a catalogue of items, not a log. Load it beside a log, with --items FILE.");
      return advice_;
    }
    place_fields();
    try_again();
    weigh_types();
    try_again();
    settle_dates();
    for (const Event& event : dry_run().events) {
      for (const std::optional<Misreading>& misreading : {misread_ids(event), misread_time(event)}) {
        if (misreading) suggest(misreading->setting, misreading->value, misreading->message);
      }
    }
    try_again();
    const auto timed = [](const Event& event) { return event.time.has_value(); };
    if (!dry_run().events.empty() && std::ranges::none_of(dry_run().events, timed)) {
      advice_.notes.emplace_back(
          "No event has a time, so the order of the rows decides which is newer, and nothing ages.");
    }
    return advice_;
  }

 private:
  const DryRun& dry_run() const { return advice_.mended; }
  void try_again() { advice_.mended = sample_.read(settings_, now_); }

  void suggest(const std::string& name, const std::string& value, const std::string& reason) {
    SettingValues values = values_;
    if (!is_utf8(name + value) || excerpt(name + value, 2000) != name + value || !values.emplace(name, value).second)
      return;
    try {
      settings_ = Settings::from(values);
    } catch (const UsageError&) {
      // The input's names can be anything, and some cannot be put in a setting.
      return;
    }
    values_ = std::move(values);
    advice_.settings.push_back({name, value, reason});
  }

  // Whether the field is found at these paths without a setting.
  bool found_anyway(Field field, const std::vector<std::string>& paths) const {
    std::multimap<int, std::string> by_rank;
    for (const std::string& path : survey_.paths) {
      const bool nested = survey_.naming == Survey::kJsonPaths && path.find_first_of(".[$") != std::string::npos;
      const std::optional<NameMeaning> meaning = nested ? std::nullopt : common_meaning(path, Content::kEvents);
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

  void place_fields() {
    const bool by_position = survey_.naming == Survey::kPositions;
    if (by_position && (dry_run().problem.empty() || survey_.paths.size() > kMaxGuessedColumns)) return;
    FieldGuesser guesser(survey_, settings_.engine.types);
    for (const std::vector<std::string>& paths : settings_.input.sources) {
      for (const std::string& path : paths) guesser.reserve(path);
    }
    std::map<Field, FieldGuess> guesses;
    for (const Field field : {kUserField, kItemField, kTypeField, kTimeField, kRatingField}) {
      if (by_position || settings_.input.sources[field].empty()) guesses[field] = guesser.guess(field);
    }
    for (auto& [field, guess] : guesses) {
      if (field <= kItemField && guess.paths.empty()) guess = guesser.guess_by_order();
      if (field <= kItemField && guess.paths.empty()) return;
    }
    std::vector<std::string> columns(survey_.paths.size(), "-");
    for (const auto& [field, guess] : guesses) {
      if (guess.paths.empty()) continue;
      if (by_position) {
        columns[std::stoul(guess.paths[0]) - 1] = kFieldNames[field];
      } else if (!found_anyway(field, guess.paths)) {
        suggest(fmt::format("input.{}", kFieldNames[field]), fmt::format("{}", fmt::join(guess.paths, ",")),
                guess.by_name         ? "by its name"
                : field <= kItemField ? "only a guess: check it"
                                      : "by its values");
      }
    }
    if (by_position)
      suggest("input.columns", fmt::format("{}", fmt::join(columns, ",")),
              "only a guess: check which is the user and which the item");
  }

  void weigh_types() {
    std::map<std::string, std::size_t> counts;
    for (const auto& [place, rejection] : dry_run().rejections) {
      if (rejection.cause == RejectCause::kUnknownType) ++counts[rejection.type];
    }
    if (counts.size() > kMaxSuggestedTypes) {
      advice_.notes.push_back(
          fmt::format("There are {} unknown types. If that field is not the kind of event, set input.type to the one "
                      "that is, or to none.",
                      counts.size()));
      return;
    }
    for (const auto& [type, count] : counts) {
      const Hundredths weight = guess_weight(type, settings_.engine.types);
      if (type.find('=') != std::string::npos) continue;
      suggest("weights." + type, fmt::format("{}", weight / 100.0),
              weight > 0 ? "by its name: check the weight" : "ignores it; give it a weight if it shows interest");
    }
  }

  // One date such as 31/01/2024 settles the order of all.
  void settle_dates() {
    const auto bad_times = [](const DryRun& each) {
      return std::ranges::count_if(each.rejections,
                                   [](const auto& entry) { return entry.second.cause == RejectCause::kBadTime; });
    };
    if (settings_.input.dates != DateStyle::kAuto || bad_times(dry_run()) == 0) return;
    std::multimap<std::ptrdiff_t, std::string> by_failures;
    for (const std::string style : {"day_first", "month_first", "compact"}) {
      SettingValues values = values_;
      values["input.dates"] = style;
      by_failures.emplace(bad_times(sample_.read(Settings::from(values), now_)), style);
    }
    const auto& [failures, style] = *by_failures.begin();
    if (failures >= bad_times(dry_run())) return;
    if (by_failures.count(failures) == 1)
      return suggest("input.dates", style, "the dates that can be read only one way say so");
    advice_.notes.emplace_back(
        "The sample does not show whether the day or the month comes first. Set input.dates to day_first or "
        "month_first.");
  }

  const Sample& sample_;
  SettingValues values_;
  Time now_;
  Settings settings_;
  Survey survey_;
  Advice advice_;
};

}  // namespace

Advice advise(const Sample& sample, const SettingValues& given, Time now) {
  return Adviser(sample, given, now).advise();
}

}  // namespace freshet
