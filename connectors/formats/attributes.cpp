#include "connectors/formats/attributes.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/common/plural.h"
#include "connectors/formats/json_members.h"
#include "connectors/formats/limits.h"
#include "engine/base/text.h"
#include "engine/events/numbers.h"
#include "engine/events/oversized_list.h"
#include "engine/events/times.h"

namespace freshet {
namespace {

using AttributeType = AttributeValue::Type;

constexpr std::size_t kMaxTallies = 4 * kMaxAttributes, kMaxFlattenedDepth = 3;

// Nothing for an object, or a list of anything but plain values.
std::optional<AttributeValue> value_of_json(const RawMember& member) {
  if (member.kind == RawValue::kObject) return std::nullopt;
  if (member.kind == RawValue::kList) {
    std::optional<std::vector<std::string>> texts = texts_of_list(member.text);
    return texts ? std::optional(AttributeValue::list(std::move(*texts))) : std::nullopt;
  }
  if (member.kind == RawValue::kText) return AttributeValue::text(member.text);
  const bool has_exponent = member.kind == RawValue::kNumber && member.text.find_first_of("eE") != std::string::npos;
  const std::optional<double> number = has_exponent ? parse_decimal(member.text) : std::nullopt;
  if (!number) return AttributeValue::spelled(member.text);
  const AttributeValue value = AttributeValue::number(*number);
  return value.texts[0].find('e') == std::string::npos ? AttributeValue::spelled(value.texts[0]) : value;
}

// Empty if it can be added.
std::string flaw_of_attribute(const std::string& name, const std::optional<AttributeValue>& value, std::size_t others,
                              bool is_of_an_item = true) {
  if (is_of_an_item && (name == "id" || name == "title" || name == "tags")) return "has the name of a field of its own";
  if (!is_attribute_name(name))
    return fmt::format("needs a name of 1 to {} bytes of plain text", kMaxAttributeNameBytes);
  if (others >= kMaxAttributes) return fmt::format("is past the limit of {} attributes", kMaxAttributes);
  if (!value) return "";
  std::size_t bytes = 0;
  for (const std::string& text : value->texts) {
    if (!is_utf8(text)) return "is not UTF-8";
    bytes += text.size();
  }
  if (value->texts.size() > kMaxAttributeTexts) return fmt::format("is a list of over {} texts", kMaxAttributeTexts);
  return bytes > kMaxAttributeBytes ? fmt::format("is over {} bytes long", kMaxAttributeBytes) : "";
}

constexpr std::string_view kNoAttributeValue = "is not text, a number, a boolean or a list of texts";

Verdict read_attributes_object(const RawValue& attributes, bool is_of_an_item, ItemDetails& details) {
  const auto members = trimmed(attributes.text).starts_with('{') ? json_members(attributes.text) : std::nullopt;
  if (!members)
    return Rejection{RejectCause::kBadDetails, R"(the attributes are not an object, such as {"price":9.5})"};
  for (const RawMember& member : *members) {
    const std::string name = attribute_name(member.name);
    const bool given = member.kind != RawValue::kAbsent;
    std::optional<AttributeValue> value = given ? value_of_json(member) : std::nullopt;
    const std::string flaw = given && !value ? std::string(kNoAttributeValue)
                                             : flaw_of_attribute(name, value, details.attributes.size(), is_of_an_item);
    if (!flaw.empty())
      return Rejection{RejectCause::kBadDetails, fmt::format("the attribute '{}' {}", excerpt(member.name), flaw)};
    details.attributes[name] = std::move(value);
  }
  if (is_of_an_item) details.read_feed_attributes();
  return std::nullopt;
}

}  // namespace

std::vector<std::string> split_texts(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = separator.empty() ? text : text.substr(0, text.find(separator));
    if (!trimmed(part).empty()) parts.emplace_back(trimmed(part));
    text.remove_prefix(std::min(part.size() + separator.size(), text.size()));
  }
  return parts;
}

std::optional<std::vector<std::string>> texts_of_list(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  std::string json(text);
  // Python quotes with ', except around a text that holds one.
  char open = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '\\') {
      ++at;
    } else if (open == 0 ? json[at] == '\'' || json[at] == '"' : json[at] == open) {
      open = open == 0 ? json[at] : '\0';
      json[at] = '"';
    }
  }
  std::optional<std::vector<RawMember>> elements = json_members(json);
  if (!elements) return std::nullopt;
  std::vector<std::string> texts;
  for (RawMember& element : *elements) {
    if (element.kind >= RawValue::kList) return std::nullopt;
    if (element.kind != RawValue::kAbsent) texts.push_back(std::move(element.text));
  }
  return texts;
}

std::string attribute_name(std::string_view text) {
  std::string name = lowercase(trimmed(text));
  std::ranges::replace(name, ' ', '_');
  return name;
}

bool is_attribute_name(const std::string& name) {
  return !name.empty() && name.size() <= kMaxAttributeNameBytes && is_utf8(name) && printable(name) == name;
}

Verdict read_event_attributes(const RawValue& attributes, ItemDetails& details) {
  return read_attributes_object(attributes, true, details);
}

Verdict read_user_attributes(const RawValue& attributes, ItemDetails& details) {
  return read_attributes_object(attributes, false, details);
}

void CatalogueColumns::Tally::count(const AttributeValue& value) {
  Kind kind = value.type == AttributeType::kList ? kList : value.type == AttributeType::kBoolean ? kBoolean : kText;
  if (kind == kText && ordering_value(value.texts[0], value.type))
    kind = parse_attribute_time(value.texts[0]) ? kTime : kNumber;
  if (++of_kind[kind] == 1 && kind == kText) first_text = value.texts[0];
}

CatalogueColumns::CatalogueColumns(bool decimal_comma, const InputSettings& settings)
    : decimal_comma_(decimal_comma),
      dates_(settings.dates),
      unchanged_(settings.missing),
      unavailable_(settings.unavailable),
      variant_of_(settings.variant_of) {}

// What only this file's settings or layout can settle is spelled so that it reads the same everywhere.
AttributeValue CatalogueColumns::value_of_cell(std::string_view text) const {
  if (std::optional<std::vector<std::string>> texts = texts_of_list(text))
    return AttributeValue::list(std::move(*texts));
  if (text.find('|') != std::string_view::npos) return AttributeValue::list(split_texts(text, "|"));
  if (decimal_comma_ && parse_decimal(text)) {
    std::string pointed(text);
    std::ranges::replace(pointed, ',', '.');
    if (AttributeValue number = AttributeValue::spelled(pointed); number.type == AttributeType::kNumber) return number;
  }
  if (decimal_comma_ && !parse_decimal(text) && parse_attribute_number(text) && point_may_mark_thousands(text)) {
    std::string amount(text);
    return AttributeValue::text(amount.erase(amount.find('.', amount.find_first_of("0123456789")), 1));
  }
  if (dates_ != DateStyle::kAuto && text.find_first_of("/-") != std::string_view::npos && !parse_decimal(text)) {
    if (const std::optional<Time> time = parse_time(text, dates_); time && time != parse_attribute_time(text))
      return AttributeValue::text(format_time(*time));
  }
  return AttributeValue::spelled(text);
}

void CatalogueColumns::read_member(const std::string& prefix, const RawMember& member, std::size_t depth,
                                   ItemDetails& details) {
  const std::string name = prefix + attribute_name(member.name);
  const bool holds_attributes = depth == 0 && name == "attributes";
  if (depth < kMaxFlattenedDepth && (member.kind == RawValue::kObject || holds_attributes) &&
      member.text.starts_with('{')) {
    if (const auto members = json_members(member.text)) {
      for (const RawMember& inner : *members)
        read_member(holds_attributes ? "" : name + '_', inner, depth + 1, details);
      return;
    }
  }
  if (is_unchanged(member)) return;
  const std::string_view text = trimmed(member.text);
  const bool given = !text.empty() && text != "NaN" && text != "#N/A";
  std::optional<AttributeValue> value;
  if (given) value = member.kind <= RawValue::kCell ? value_of_cell(text) : value_of_json(member);
  std::string flaw = given && !value ? std::string(kNoAttributeValue) : flaw_of_attribute(name, value, values_in_row_);
  const auto twin = details.attributes.find(name);
  if (twin != details.attributes.end() && twin->second) flaw = "has the name of another column";

  if (given && (tallies_.size() < kMaxTallies || tallies_.contains(name))) {
    Tally& tally = tallies_[name];
    if (!flaw.empty()) {
      ++tally.left_out;
      tally.why = flaw;
    } else {
      tally.count(*value);
    }
  }
  // An older value must not outlive the one that was left out. A wide file's blank cells must not crowd out its values.
  if (given && flaw.empty()) {
    details.attributes[name] = std::move(value);
    ++values_in_row_;
  } else if (flaw_of_attribute(name, std::nullopt, details.attributes.size()).empty()) {
    const bool is_list = value && value->type == AttributeType::kList;
    details.attributes.emplace(
        name, is_list ? std::optional(AttributeValue::list({std::string(kOversizedList)})) : std::nullopt);
  }
}

// In an array's column, the placeholder comes as its one element, or as its bytes.
bool CatalogueColumns::is_unchanged(const RawMember& member) const {
  if (unchanged_.empty()) return false;
  const std::vector<std::string> texts = texts_of_list(member.text).value_or(std::vector{member.text});
  return std::ranges::any_of(unchanged_, [&texts](const std::string& placeholder) {
    return texts == std::vector{placeholder} ||
           std::ranges::equal(texts, placeholder, {}, {}, [](char byte) { return std::to_string(byte); });
  });
}

void CatalogueColumns::apply_settings(const std::vector<RawMember>& row, ItemDetails& details) const {
  const auto cell_of = [&row](const std::string& column) {
    return std::ranges::find_if(row, [&column](const RawMember& member) {
      return member.name.size() == column.size() && attribute_name(member.name) == attribute_name(column);
    });
  };
  const auto is_there = [&](const FilterCondition& test) { return cell_of(test.path) != row.end(); };
  const auto holds = [&](const FilterCondition& test) {
    return test.matches(is_there(test) ? trimmed(cell_of(test.path)->text) : "", dates_) != test.negated();
  };
  for (const std::vector<FilterCondition>& group : unavailable_) {
    if (std::ranges::any_of(group, is_there))
      details.available = details.available.value_or(true) && !std::ranges::all_of(group, holds);
  }
  if (const auto product = details.attributes.find(attribute_name(variant_of_)); product != details.attributes.end())
    details.attributes[std::string(kVariantOf)] = product->second;
}

void CatalogueColumns::read(const std::vector<RawMember>& row, ItemDetails& details) {
  values_in_row_ = 0;
  for (const RawMember& member : row) {
    if (member.field) {
      if (member.field == kTagsField && member.text.starts_with('[') && is_unchanged(member)) details.tags.reset();
      if (member.field == kEmbeddingField && is_unchanged(member)) details.embedding.reset();
      std::vector<std::string>& names = sources_[*member.field];
      if (names.size() < kMaxAttributes && std::ranges::count(names, member.name) == 0) names.push_back(member.name);
      // A `category` or a `stock` is of use in conditions under that name too.
      const bool stays = (*member.field == kTagsField || *member.field == kAvailableField) &&
                         attribute_name(member.name) != kFieldNames[*member.field];
      if (!stays) continue;
    }
    const bool is_bookkeeping = member.name.empty() || member.name == "-" || member.name.starts_with("__") ||
                                member.name == "freshet" || (member.name == "type" && member.text == "item");
    if (!is_bookkeeping) read_member("", member, 0, details);
  }
  details.read_feed_attributes();
  apply_settings(row, details);
}

std::string CatalogueColumns::describe() const {
  constexpr std::array<std::string_view, Tally::kKinds> kTypeNames = {"text", "number", "time", "boolean", "list"};
  std::vector<std::string> fields, attributes;
  fields.reserve(sources_.size());
  for (const auto& [field, names] : sources_) {
    fields.push_back(fmt::format("{} from {}", field == kItemField ? "id" : kFieldNames[field],
                                 excerpt(fmt::format("{}", fmt::join(names, " and ")), 200)));
  }
  for (const auto& [name, tally] : tallies_) {
    const auto commonest = std::ranges::max_element(tally.of_kind);
    if (*commonest == 0) continue;
    const bool has_lists = tally.of_kind.back() > 0;
    attributes.push_back(
        fmt::format("{} ({})", name, has_lists ? kTypeNames.back() : kTypeNames[commonest - tally.of_kind.begin()]));
  }
  if (attributes.empty()) attributes.emplace_back("none");
  return fmt::format("{}{}attributes: {}", fmt::join(fields, ", "), fields.empty() ? "" : "; ",
                     fmt::join(attributes, ", "));
}

std::vector<std::string> CatalogueColumns::warnings() const {
  std::vector<std::string> warnings;
  warnings.reserve(left_out_.size());
  for (const auto& [cause, rows] : left_out_)
    warnings.push_back(
        fmt::format("{} is left out of {} {}: {}", cause.first, rows, plural(rows, "row"), cause.second));
  for (const auto& [name, tally] : tallies_) {
    if (tally.left_out > 0) {
      warnings.push_back(fmt::format("'{}' is left out of {} {}, where it {}", excerpt(name), tally.left_out,
                                     plural(tally.left_out, "row"), tally.why));
    }
    const std::uint64_t texts = tally.of_kind[Tally::kText];
    const std::string& first = tally.first_text;
    if (texts == 0) continue;
    const std::string subject =
        fmt::format("'{}' is text in {} {}, such as '{}'", excerpt(name), texts, plural(texts, "row"), excerpt(first));
    if (!parse_time(first) && parse_time(first, DateStyle::kDayFirst)) {
      warnings.push_back(subject + ", which is ambiguous; set items.dates=day_first or items.dates=month_first");
    } else if (tally.of_kind[Tally::kNumber] > texts || tally.of_kind[Tally::kTime] > texts) {
      warnings.push_back(subject + ", which compares with no number and no time");
    }
  }
  return warnings;
}

}  // namespace freshet
