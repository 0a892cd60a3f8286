#include "app/inspection/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/inspection/advice.h"
#include "app/messages/log_use.h"
#include "connectors/common/plural.h"
#include "connectors/common/shell_word.h"
#include "connectors/formats/event_json.h"

namespace freshet {
namespace {

constexpr std::size_t kExamplesShown = 3, kPathsShown = 40;

std::string report_line(std::string_view label, const std::string& text) {
  return fmt::format("{:<10}{}\n", label, text);
}

std::string describe_events(const std::vector<Event>& events, const EventTypes& types) {
  std::set<std::string_view> users, items;
  std::map<std::string, std::size_t> kinds;
  std::set<Hundredths> ratings;
  std::set<Time> times;
  for (const Event& event : events) {
    if (!event.user.empty()) users.insert(event.user);
    if (!event.item.empty()) items.insert(event.item);
    if (event.rating) ratings.insert(*event.rating);
    if (event.time) times.insert(*event.time);
    const std::string_view type = type_name(event);
    const bool ignored = !takes_effect(event, types);
    ++kinds[fmt::format("{}{}",
                        !type.empty()  ? type
                        : event.rating ? "rating"
                                       : "untyped",
                        ignored ? " (ignored)" : "")];
  }
  std::vector<std::string> counts;
  counts.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) counts.push_back(fmt::format("{} {}", count, kind));
  std::string text = report_line("Events", fmt::format("{}", fmt::join(counts, ", ")));
  text += report_line("Ids", fmt::format("{} {}, {} {}", users.size(), plural(users.size(), "user"), items.size(),
                                         plural(items.size(), "item")));
  if (!ratings.empty())
    text += report_line("Ratings", fmt::format("{} to {}", *ratings.begin() / 100.0, *ratings.rbegin() / 100.0));
  if (!times.empty())
    text += report_line("Times", fmt::format("{} to {}", format_time(*times.begin()), format_time(*times.rbegin())));
  for (std::size_t at = 0; at < std::min(kExamplesShown, events.size()); ++at) {
    text += report_line(at == 0 ? "First" : "", excerpt(encode_event(events[at]), 300));
  }
  return text;
}

std::string describe_dry_run(const DryRun& dry_run, const EventTypes& types) {
  std::string text = report_line("Format", dry_run.format);
  if (!dry_run.problem.empty()) return text + report_line("Problem", dry_run.problem);
  for (std::size_t at = 0; at < std::min(dry_run.columns.size(), kPathsShown); ++at) {
    const auto& [name, use] = dry_run.columns[at];
    text += report_line(at == 0 ? "Columns" : "", fmt::format("{}: {}", excerpt(name), use.empty() ? "not read" : use));
  }
  text += report_line("Sample", fmt::format("{} {}: {} accepted, {} left out, {} rejected", dry_run.records,
                                            plural(dry_run.records, "record"),
                                            dry_run.records - dry_run.left_out - dry_run.rejections.size(),
                                            dry_run.left_out, dry_run.rejections.size()));
  if (!dry_run.events.empty()) text += describe_events(dry_run.events, types);
  for (const std::string& line : dry_run.catalogue) text += report_line("Columns", line);
  std::map<RejectCause, std::size_t> counts;
  std::map<RejectCause, std::map<std::string, std::string>> examples;
  for (const auto& [place, rejection] : dry_run.rejections) {
    ++counts[rejection.cause];
    if (examples[rejection.cause].size() < kExamplesShown) examples[rejection.cause].emplace(rejection.message, place);
  }
  for (const auto& [cause, count] : counts) {
    text += report_line("Rejected", fmt::format("{} as {}", count, name_of(cause)));
    for (const auto& [message, place] : examples[cause]) text += report_line("", fmt::format("{}: {}", place, message));
  }
  return text;
}

std::string describe_survey(const Survey& survey) {
  std::string text;
  for (std::size_t at = 0; at < std::min(survey.paths.size(), kPathsShown); ++at) {
    const std::string& path = survey.paths[at];
    text += report_line(at == 0 ? "Holds" : "",
                        fmt::format("{}: {}", excerpt(path, 100), excerpt(survey.at(path).texts.front(), 40)));
  }
  return text;
}

}  // namespace

std::string inspection_report(const Sample& sample, const SettingValues& given, Time now) {
  const Settings settings = Settings::from(given);
  const Advice advice = advise(sample, given, now);
  const DryRun dry_run = sample.read(settings, now, advice.content);
  const bool clean = dry_run.problem.empty() && dry_run.rejections.empty();
  std::string text = describe_dry_run(dry_run, settings.engine.types);
  if (!clean && dry_run.columns.empty()) text += describe_survey(sample.survey(settings));
  if (!advice.settings.empty()) {
    SettingValues values = given;
    text += "\nSuggested settings:\n";
    for (const Suggestion& each : advice.settings) {
      text += fmt::format("  --set {:<44} # {}\n", shell_word(each.name + '=' + each.value), each.reason);
      values[each.name] = each.value;
    }
    text += "\nWith them:\n" + describe_dry_run(advice.dry_run, Settings::from(values).engine.types);
  } else if (clean && dry_run.records > 0 && !gives_something(dry_run, settings.engine.types)) {
    text += "\nNothing in the sample would be used. Check input.filter, and the types that are ignored.\n";
  } else if (clean && dry_run.records > 0 && advice.doubts.empty()) {
    text += "\nThe sample reads as it is.\n";
  }
  for (const std::string& doubt : advice.doubts) text += fmt::format("\n{}\n", doubt);
  for (const std::string& note : advice.notes) text += fmt::format("\n{}\n", note);
  return text;
}

}  // namespace freshet
