#include "app/inspection/feedback_guesser.h"

#include <algorithm>

#include "connectors/formats/limits.h"
#include "connectors/formats/unread_fields.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

bool is_among_names(const std::string& name, const char* names) {
  return std::ranges::count(SettingTable::split_list(names), name) > 0;
}

// Returns nullopt unless all of the path's values are non-negative numbers.
std::optional<double> greatest_number_at(const Survey& survey, const std::string& path) {
  std::optional<double> greatest;
  for (std::string_view text : survey.at(path).texts) {
    if (is_missing_number(text)) continue;
    if (text.ends_with('%')) text.remove_suffix(1);
    const double number = parse_decimal(text).value_or(-1);
    if (number < 0) return std::nullopt;
    greatest = std::max(greatest.value_or(0), number);
  }
  return greatest;
}

// Finds the field with the item's length for a field of time watched. Both names must end in the same unit.
std::string length_beside(const Survey& survey, const std::string& duration) {
  for (const std::string unit : {"ms", "seconds", "sec", "s", "minutes", ""}) {
    const auto is_named = [&unit](const std::string& path, const char* names) {
      const std::string name = last_name(path);
      return name.ends_with(unit) && is_among_names(name.substr(0, name.size() - unit.size()), names);
    };
    if (!is_named(duration, "watchtime,playtime,listentime,watchduration,playduration,viewduration,watched,played"))
      continue;
    for (const std::string& path : survey.paths) {
      if (is_named(path, "duration,length,totallength,videoduration,videolength,trackduration,tracklength") &&
          greatest_number_at(survey, path) > 0)
        return path;
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> guess_context(const Survey& survey) {
  constexpr const char* kNames =
      "country,countrycode,geocountry,region,locale,device,devicetype,devicecategory,os,operatingsystem,browser";
  std::vector<std::string> sources;
  for (const std::string& path : survey.paths) {
    if (path.find_first_of("[,=") != std::string::npos || sources.size() == kMostContextNames) continue;
    const bool is_kind_of_device =
        plain_name(path).ends_with("devicetype") || plain_name(path).ends_with("devicecategory");
    if (!is_kind_of_device && !is_among_names(last_name(path), kNames)) continue;
    // A `device` that hardly repeats is an id.
    const std::vector<std::string>& values = survey.at(path).texts;
    const std::size_t distinct = survey.distinct_at(path);
    if (distinct < 2 || 4 * distinct > values.size() ||
        std::ranges::any_of(values, [](const std::string& value) { return value.size() > kMaxContextValueBytes; }))
      continue;
    sources.push_back(is_among_names(last_name(path), kNames) ? path : "device=" + path);
  }
  return sources;
}

EngagementGuess guess_engagement(const Survey& survey) {
  constexpr const char* kShares =
      "engagement,completion,completionrate,watchratio,watchedratio,playratio,readratio,scrolldepth";
  constexpr const char* kPercentages =
      "percentwatched,watchedpercent,watchpercent,watchpercentage,percentread,percentcomplete,completionpercentage,"
      "percentscrolled,scrollpercentage,videopercent";
  for (const std::string& path : survey.paths) {
    const std::string name = last_name(path);
    const std::optional<double> greatest = greatest_number_at(survey, path);
    if (!greatest || survey.distinct_at(path) < 3) continue;
    if (is_among_names(name, kPercentages) && *greatest > 1) return {path, "100"};
    if ((is_among_names(name, kShares) || is_among_names(name, kPercentages)) && *greatest <= 1) return {path};
    // A ratio can exceed 1 when an item is played again.
    if (is_among_names(name, kShares) && name.ends_with("ratio")) return {path, "1"};
    if (std::string length = length_beside(survey, path); !length.empty()) return {path, std::move(length)};
  }
  return {};
}

}  // namespace freshet
