#include "engine/base/setting_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};
constexpr Unit kSpanUnits[] = {{"d", kDay},    {"h", kHour},         {"m", kMinute},
                               {"s", kSecond}, {"ms", kMillisecond}, {"w", 7 * kDay}};
constexpr Unit kByteUnits[] = {{"GiB", 1 << 30},  {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"GB", 1'000'000'000},
                               {"MB", 1'000'000}, {"Gi", 1 << 30},  {"Mi", 1 << 20},  {"G", 1 << 30},
                               {"M", 1 << 20},    {"B", 1}};

std::int64_t parse_amount(const std::string& text, std::span<const Unit> units, double least, double most,
                          const std::string& expected) {
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  for (const Unit& unit : units) {
    if (error != std::errc{} || lowercase(trimmed(rest)) != lowercase(unit.name)) continue;
    const long double amount = static_cast<long double>(number) * unit.size;
    if (amount >= least && amount <= most) return std::llround(amount);
  }
  throw UsageError(expected);
}

std::string format_amount(std::int64_t amount, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& each) { return amount % each.size == 0; });
  return fmt::format("{}{}", amount / unit->size, unit->name);
}

}  // namespace

std::size_t SettingTable::parse_choice(const std::string& text, const std::vector<std::string>& words) {
  const auto found = std::ranges::find(words, lowercase(trimmed(text)));
  if (found == words.end()) throw UsageError(fmt::format("expected one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

double SettingTable::parse_number(const std::string& text, double least, double most) {
  const std::string_view digits = trimmed(text);
  double number = NAN;
  const char* end = std::from_chars(digits.begin(), digits.end(), number).ptr;
  if (end != digits.end() || !(number >= least && number <= most)) {
    throw UsageError("expected a number from " + describe_range(least, most));
  }
  return number;
}

Time SettingTable::parse_span(const std::string& text, Time least, Time most) {
  const Time span = parse_amount(text, kSpanUnits, static_cast<double>(least), static_cast<double>(most),
                                 fmt::format("expected a span from {}, such as {} (units: ms, s, m, h, d, w)",
                                             describe_spans(least, most), format_span(std::min(90 * kDay, most))));
  return span / kMillisecond * kMillisecond;
}

std::string SettingTable::format_span(Time span) { return format_amount(span, kSpanUnits); }

std::vector<std::string> SettingTable::split_list(const std::string& text) {
  std::vector<std::string> parts;
  for (std::size_t first = 0; !trimmed(text).empty() && first <= text.size();) {
    const std::size_t end = std::min(text.find(',', first), text.size());
    parts.emplace_back(trimmed(std::string_view(text).substr(first, end - first)));
    first = end + 1;
  }
  return parts;
}

std::string SettingTable::describe_choice(const std::vector<std::string>& words) {
  return fmt::format("`{}`", fmt::join(words, "`, `"));
}

std::string SettingTable::describe_range(double least, double most) { return fmt::format("{} to {}", least, most); }

std::string SettingTable::describe_spans(Time least, Time most) {
  return fmt::format("{} to {}", format_span(least), format_span(most));
}

void SettingTable::add_custom(const std::string& name, std::string accepts, Parse parse,
                              std::function<std::string()> format) {
  settings_[name] = {std::move(accepts), std::move(parse), std::move(format)};
}

void SettingTable::add(const std::string& name, std::string& field) {
  add_custom(
      name, "Text", [&field](const std::string& text) { field = text; }, [&field] { return field; });
}

void SettingTable::add(const std::string& name, std::vector<std::string>& field) {
  add_custom(
      name, "A list", [&field](const std::string& text) { field = split_list(text); },
      [&field] { return fmt::format("{}", fmt::join(field, ",")); });
}

void SettingTable::add(const std::string& name, bool& field) {
  add_choice(name, field, {{"true", true}, {"false", false}});
}

void SettingTable::add(const std::string& name, std::size_t& field, std::size_t least, std::size_t most) {
  const auto parse = [&field, least, most](const std::string& text) {
    const double number = parse_number(text, static_cast<double>(least), static_cast<double>(most));
    if (number != std::floor(number)) throw UsageError("expected a whole number");
    field = static_cast<std::size_t>(number);
  };
  add_custom(name, describe_range(static_cast<double>(least), static_cast<double>(most)), parse,
             [&field] { return std::to_string(field); });
}

void SettingTable::add(const std::string& name, double& field, double least, double most) {
  add_custom(
      name, describe_range(least, most),
      [&field, least, most](const std::string& text) { field = parse_number(text, least, most); },
      [&field] { return fmt::format("{}", field); });
}

void SettingTable::add_span(const std::string& name, Time& field, const std::string& zero, Time least, Time most) {
  const auto parse = [&field, zero, least, most](const std::string& text) {
    field = !zero.empty() && lowercase(text) == zero ? 0 : parse_span(text, least, most);
  };
  const std::string accepts = describe_spans(least, most) + (zero.empty() ? "" : fmt::format(", or `{}`", zero));
  add_custom(name, accepts, parse, [&field, zero] { return field == 0 ? zero : format_span(field); });
}

void SettingTable::add_bytes(const std::string& name, std::size_t& field, std::size_t least) {
  const auto parse = [&field, least](const std::string& text) {
    field = parse_amount(text, kByteUnits, static_cast<double>(least), 0x1p50,
                         fmt::format("expected a size of at least {}, such as 2GiB", format_amount(least, kByteUnits)));
  };
  add_custom(name, format_amount(least, kByteUnits) + " or more", parse,
             [&field] { return format_amount(field, kByteUnits); });
}

void SettingTable::add_family(const std::string& prefix, std::string placeholder, std::string accepts,
                              ParseMember parse, std::function<SettingValues()> format) {
  families_[prefix] = {std::move(placeholder), std::move(accepts), std::move(parse), std::move(format)};
}

bool SettingTable::knows(const std::string& name) const {
  return settings_.contains(name) || std::ranges::any_of(families_, [&](const auto& family) {
           return name.size() > family.first.size() && name.starts_with(family.first);
         });
}

void SettingTable::set(const std::string& name, const std::string& text) {
  if (!knows(name)) {
    std::vector<std::string> names;
    for (const auto& setting : values()) names.push_back(setting.first);
    for (const auto& [prefix, family] : families_) names.push_back(prefix + family.placeholder);
    throw UsageError(fmt::format("unknown setting '{}'; did you mean '{}'?", name, nearest_word(name, names)));
  }
  try {
    if (const auto found = settings_.find(name); found != settings_.end()) return found->second.parse(text);
    for (const auto& [prefix, family] : families_) {
      if (name.starts_with(prefix)) return family.parse(name.substr(prefix.size()), text);
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{} cannot be '{}': {}", name, text, error.what()));
  }
}

SettingValues SettingTable::values() const {
  SettingValues result;
  for (const auto& [name, setting] : settings_) result[name] = setting.format();
  for (const auto& [prefix, family] : families_) {
    for (const auto& [member, text] : family.format()) result[prefix + member] = text;
  }
  return result;
}

std::vector<std::string> SettingTable::family_prefixes() const {
  std::vector<std::string> prefixes;
  for (const auto& family : families_) prefixes.push_back(family.first);
  return prefixes;
}

std::map<std::string, SettingTable::Entry> SettingTable::entries() {
  std::map<std::string, Entry> result;
  for (const auto& [name, setting] : settings_) {
    Entry& entry = result[name] = {setting.accepts, setting.format()};
    try {
      setting.parse(entry.value);
    } catch (const UsageError&) {
      entry.value.clear();
    }
  }
  for (const auto& [prefix, family] : families_)
    result[prefix + family.placeholder] = {family.accepts, "", family.format()};
  return result;
}

}  // namespace freshet
