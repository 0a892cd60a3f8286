#include "connectors/formats/input_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/text_cursor.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxAlternatives = 16;

std::vector<std::string> split_short_list(const std::string& text) {
  std::vector<std::string> parts = SettingTable::split_list(text);
  if (parts.size() > kMaxAlternatives) throw UsageError(fmt::format("expected {} at most", kMaxAlternatives));
  return parts;
}

FilterCondition parse_filter_condition(std::string text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0) {
    throw UsageError("expected conditions such as kind=shop|app or context.bot!=true, separated by commas");
  }
  FilterCondition condition;
  condition.negated = text[equals - 1] == '!';
  condition.path = trimmed(std::string_view(text).substr(0, equals - (condition.negated ? 1 : 0)));
  split_path(condition.path);
  std::ranges::replace(text, '|', ',');
  condition.values =
      SettingTable::split_list(lowercase(text.substr(text.compare(equals, 2, "==") == 0 ? equals + 2 : equals + 1)));
  if (condition.values.empty()) condition.values.emplace_back();
  return condition;
}

void add_secret_setting(SettingTable& table, const std::string& name, std::string& field) {
  table.add_custom(
      name, [&field](const std::string& text) { field = text; }, [&field] { return field.empty() ? "" : "(hidden)"; });
}

}  // namespace

bool FilterCondition::lists(std::string_view value) const {
  return std::ranges::any_of(
      values, [value](const std::string& each) { return each.size() == value.size() && TextCursor{value}.take(each); });
}

std::string RegistrySettings::public_url() const {
  const std::size_t at = url.rfind('@'), scheme = url.find("://");
  if (at == std::string::npos) return url;
  return (scheme < at ? url.substr(0, scheme + 3) : "") + url.substr(at + 1);
}

std::vector<std::string> split_path(std::string_view path) {
  std::vector<std::string> steps;
  TextCursor cursor{path};
  cursor.take("$.");
  do {
    std::string key;
    while (!cursor.done() && cursor.peek() != '.') {
      TextCursor after = cursor;
      if (after.take('[') && (after.take('*') || !after.digits().empty()) && after.take(']')) {
        if (!key.empty()) steps.push_back(std::exchange(key, ""));
        steps.emplace_back(cursor.rest.data(), after.rest.data());
        cursor = after;
        continue;
      }
      if (!cursor.take("\\.")) {
        key += cursor.peek();
        cursor.rest.remove_prefix(1);
      } else {
        key += '.';
      }
    }
    if (!key.empty()) steps.push_back(key);
  } while (cursor.take('.'));
  if (steps.empty()) throw UsageError("expected a column, or a path such as properties.sku or products[*].sku");
  return steps;
}

void InputSettings::bind(SettingTable& table) {
  for (std::size_t field = 0; field < kFieldCount; ++field) {
    std::vector<std::string>& paths = sources[field];
    const auto parse = [&paths](const std::string& text) {
      paths = split_short_list(text);
      for (const std::string& path : paths) split_path(path);
    };
    table.add_custom(fmt::format("input.{}", kFieldNames[field]), parse,
                     [&paths] { return fmt::format("{}", fmt::join(paths, ",")); });
  }
  const auto parse_filter = [this](const std::string& text) {
    filter.clear();
    for (const std::string& part : split_short_list(text)) filter.push_back(parse_filter_condition(part));
  };
  table.add_custom("input.filter", parse_filter, [this] {
    std::vector<std::string> parts;
    for (const FilterCondition& each : filter) {
      parts.push_back(fmt::format("{}{}{}", each.path, each.negated ? "!=" : "=", fmt::join(each.values, "|")));
    }
    return fmt::format("{}", fmt::join(parts, ","));
  });
  table.add("input.columns", columns);
  table.add("input.default_type", default_type);
  table.add("input.whole_ids", whole_ids);
  table.add_choice("input.dates", dates,
                   {{"auto", DateStyle::kAuto},
                    {"day_first", DateStyle::kDayFirst},
                    {"month_first", DateStyle::kMonthFirst},
                    {"compact", DateStyle::kCompact},
                    {"spreadsheet", DateStyle::kSpreadsheet}});
  // Checked on first use: an error from here would quote the value.
  table.add_custom(
      "input.registry.url", [this](const std::string& text) { registry.url = trimmed(text); },
      [this] { return registry.public_url(); });
  add_secret_setting(table, "input.registry.user", registry.user);
  add_secret_setting(table, "input.registry.password", registry.password);
  add_secret_setting(table, "input.registry.token", registry.token);
  table.add("input.registry.ca_file", registry.ca_file);
}

bool InputSettings::reshapes_records() const {
  return !filter.empty() || !default_type.empty() || whole_ids ||
         std::ranges::any_of(sources, [](const auto& paths) { return !paths.empty(); });
}

}  // namespace freshet
