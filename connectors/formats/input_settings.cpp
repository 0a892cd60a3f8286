#include "connectors/formats/input_settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/attributes.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/base/text_cursor.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

constexpr std::size_t kMaxAlternatives = 16;

std::vector<std::string> split_short_list(const std::string& text) {
  std::vector<std::string> parts = SettingTable::split_list(text);
  if (parts.size() > kMaxAlternatives) throw UsageError(fmt::format("expected {} at most", kMaxAlternatives));
  return parts;
}

// In the order of FilterCondition::Test.
constexpr std::array<std::string_view, 6> kFilterTests = {"!=", "<=", ">=", "=", "<", ">"};

// Such as [*], [2] or [key=size].
bool take_element_step(TextCursor& cursor) {
  TextCursor after = cursor;
  if (!after.take('[')) return false;
  if (!after.take('*') && after.digits().empty()) {
    if (after.take_while([](char letter) { return is_letter(letter) || is_digit(letter) || letter == '_'; }).empty() ||
        !(after.take('=') || after.take("!=")))
      return false;
    after.take_while([](char letter) { return letter != ']'; });
  }
  if (!after.take(']')) return false;
  cursor = after;
  return true;
}

std::size_t find_filter_test(std::string_view text) {
  for (TextCursor cursor{text}; !cursor.done();) {
    if (std::string_view("=<>").find(cursor.peek()) != std::string_view::npos) return text.size() - cursor.rest.size();
    if (!take_element_step(cursor)) cursor.rest.remove_prefix(1);
  }
  return std::string::npos;
}

FilterCondition parse_filter_condition(const std::string& text) {
  std::size_t sign = find_filter_test(text);
  if (sign == std::string::npos || sign == 0)
    throw UsageError("expected conditions such as kind=shop|app, context.bot!=true or units>0, separated by commas");
  if (text.compare(sign - 1, 2, "!=") == 0) --sign;
  FilterCondition condition{std::string(trimmed(text.substr(0, sign)))};
  split_path(condition.path);
  TextCursor cursor{std::string_view(text).substr(sign)};
  for (std::size_t test = 0; test < kFilterTests.size(); ++test) {
    condition.test = static_cast<FilterCondition::Test>(test);
    if (cursor.take(kFilterTests[test])) break;
  }
  if (condition.test != FilterCondition::kEqual && !condition.negated()) {
    const std::string_view bound = trimmed(cursor.rest);
    if (!parse_decimal(bound) && !parse_time(bound))
      throw UsageError(fmt::format("expected a number or a time after {}", kFilterTests[condition.test]));
    condition.values.emplace_back(bound);
    return condition;
  }
  cursor.take('=');
  std::string values = lowercase(cursor.rest);
  std::ranges::replace(values, '|', ',');
  condition.values = SettingTable::split_list(values);
  if (condition.values.empty()) condition.values.emplace_back();
  return condition;
}

void add_paths_setting(SettingTable& table, const std::string& name, std::vector<std::string>& paths) {
  const auto parse = [&paths](const std::string& text) {
    paths = split_short_list(text);
    for (const std::string& path : paths) split_path(path);
  };
  table.add_custom(name, fmt::format("Up to {} paths", kMaxAlternatives), parse,
                   [&paths] { return fmt::format("{}", fmt::join(paths, ",")); });
}

void add_conditions_setting(SettingTable& table, const std::string& name, std::vector<FilterCondition>& conditions) {
  const auto parse = [&conditions](const std::string& text) {
    conditions.clear();
    for (const std::string& part : split_short_list(text)) conditions.push_back(parse_filter_condition(part));
  };
  table.add_custom(name, fmt::format("Up to {} tests", kMaxAlternatives), parse, [&conditions] {
    std::vector<std::string> parts(conditions.size());
    std::ranges::transform(conditions, parts.begin(), &FilterCondition::text);
    return fmt::format("{}", fmt::join(parts, ","));
  });
}

void add_condition_groups_setting(SettingTable& table, const std::string& name,
                                  std::vector<std::vector<FilterCondition>>& groups) {
  const auto parse = [&groups](const std::string& text) {
    groups.clear();
    for (const std::string& group : split_short_list(text))
      std::ranges::transform(split_texts(group, " & "), std::back_inserter(groups.emplace_back()),
                             parse_filter_condition);
  };
  table.add_custom(name, fmt::format("Up to {} tests", kMaxAlternatives), parse, [&groups] {
    std::string text;
    for (const std::vector<FilterCondition>& group : groups) {
      for (const FilterCondition& condition : group)
        text.append(text.empty() ? "" : &condition == group.data() ? "," : " & ").append(condition.text());
    }
    return text;
  });
}

// What logs and catalogues have in common.
void bind_layout(SettingTable& table, InputSettings& settings, Content content) {
  for (std::uint8_t field = 0; field < kFieldCount; ++field) {
    if (has_field(content, Field{field}))
      add_paths_setting(table, setting_of(content, Field{field}), settings.sources[field]);
  }
  const std::string prefix = content == Content::kCatalogue ? "items." : "input.";
  table.add(prefix + "preset", settings.preset);
  table.add(prefix + "columns", settings.columns);
  table.add(prefix + "fill_down", settings.fill_down);
  table.add(prefix + "missing", settings.missing);
  table.add(prefix + "whole_ids", settings.whole_ids);
  add_conditions_setting(table, prefix + "filter", settings.filter);
  add_paths_setting(table, prefix + "row", settings.row);
  add_conditions_setting(table, prefix + "deleted", settings.deleted);
}

void add_secret_setting(SettingTable& table, const std::string& name, std::string& field) {
  table.add_custom(
      name, "Text", [&field](const std::string& text) { field = text; },
      [&field] { return field.empty() ? "" : "(hidden)"; });
}

}  // namespace

bool FilterCondition::matches(std::string_view value, DateStyle dates) const {
  if (test == kEqual || test == kNotEqual) {
    return std::ranges::any_of(values, [value](const std::string& each) {
      return each.size() == value.size() && TextCursor{value}.take(each);
    });
  }
  const auto holds = [this](auto left, auto right) {
    if (!left || !right) return false;
    return *left == *right ? test == kAtMost || test == kAtLeast
                           : (*left < *right) == (test == kAtMost || test == kLess);
  };
  const std::optional<double> bound = parse_decimal(values[0]);
  return bound ? holds(parse_amount_of_money(value), bound) : holds(parse_time(value, dates), parse_time(values[0]));
}

std::string FilterCondition::text() const {
  return fmt::format("{}{}{}", path, kFilterTests[test], fmt::join(values, "|"));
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
      if (take_element_step(after)) {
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

std::optional<FilterCondition> test_of_step(std::string_view step) {
  TextCursor cursor{step};
  if (!take_element_step(cursor) || step.find('=') == std::string_view::npos) return std::nullopt;
  return parse_filter_condition(std::string(step.substr(1, step.size() - 2)));
}

void InputSettings::bind_catalogue(SettingTable& table) {
  bind_layout(table, *this, Content::kCatalogue);
  table.add("items.tag_separator", tag_separator);
  add_condition_groups_setting(table, "items.unavailable", unavailable);
  table.add("items.variant_of", variant_of);
  table.add("items.partial", partial);
  table.add_choice(
      "items.dates", dates,
      {{"auto", DateStyle::kAuto}, {"day_first", DateStyle::kDayFirst}, {"month_first", DateStyle::kMonthFirst}});
}

void InputSettings::bind(SettingTable& table) {
  bind_layout(table, *this, Content::kEvents);
  add_paths_setting(table, "input.changed_at", changed_at);
  add_paths_setting(table, "input.former_row", former_row);
  add_conditions_setting(table, "input.cancelled", cancelled);
  add_conditions_setting(table, "input.erasure", erasure);
  table.add("input.records", records);
  table.add("input.default_type", default_type);
  table.add("input.first_position", first_position, 0, 1);
  table.add_family(
      "types.", "NAME", "A type, or `ignore`",
      [this](const std::string& type, const std::string& text) {
        if (trimmed(text).empty()) throw UsageError("expected a type, such as view, return or ignore");
        types[EventTypes::spelling(type)] = EventTypes::spelling(text);
      },
      [this] { return SettingValues(types.begin(), types.end()); });
  table.add_custom(
      "input.unrated", "A rating",
      [this](const std::string& text) {
        unrated = parse_rating(text);
        if (!unrated && !trimmed(text).empty()) throw UsageError("expected a rating, such as 0");
      },
      [this] { return unrated ? fmt::format("{}", *unrated / 100.0) : ""; });
  table.add_choice("input.dates", dates,
                   {{"auto", DateStyle::kAuto},
                    {"day_first", DateStyle::kDayFirst},
                    {"month_first", DateStyle::kMonthFirst},
                    {"compact", DateStyle::kCompact},
                    {"spreadsheet", DateStyle::kSpreadsheet},
                    {"epoch_days", DateStyle::kEpochDays},
                    {"epoch", DateStyle::kEpoch}});
  // Checked on first use: an error from here would quote the value.
  table.add_custom(
      "input.registry.url", "A URL", [this](const std::string& text) { registry.url = trimmed(text); },
      [this] { return registry.public_url(); });
  add_secret_setting(table, "input.registry.user", registry.user);
  add_secret_setting(table, "input.registry.password", registry.password);
  add_secret_setting(table, "input.registry.token", registry.token);
  add_secret_setting(table, "input.registry.headers", registry.headers);
  table.add("input.registry.ca_file", registry.ca_file);
}

InputSettings InputSettings::without_key_paths() const {
  InputSettings settings = *this;
  for (std::vector<std::string>& paths : settings.sources)
    std::erase_if(paths, [](const std::string& path) { return path.starts_with("$key"); });
  return settings;
}

bool InputSettings::reshapes_records() const {
  static const InputSettings kDefaults;
  return !filter.empty() || !default_type.empty() || whole_ids || !row.empty() || !deleted.empty() || !types.empty() ||
         unrated || first_position != 1 || !cancelled.empty() || !erasure.empty() || !records.empty() ||
         missing != kDefaults.missing || std::ranges::any_of(sources, [](const auto& paths) { return !paths.empty(); });
}

}  // namespace freshet
