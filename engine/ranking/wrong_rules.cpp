#include "engine/ranking/wrong_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/events/times.h"

namespace freshet {
namespace {

constexpr std::size_t kLongestShownText = 100;

std::optional<std::string> unknown_attribute(const Catalog& catalog, const std::string& name) {
  if (catalog.terms().find_field(name) != kNoId || name == "id" || name == "title" || name == "tags")
    return std::nullopt;
  const std::string shown = printable(name.substr(0, kLongestShownText));
  return fmt::format("no item has the attribute '{}'; did you mean '{}', or text in single quotes?", shown,
                     nearest_word(shown, catalog.terms().attribute_names()));
}

// Collects the operands that should be a number or a time, but are not.
class Mismatches {
 public:
  // With `only_parameters`, faults that do not involve a parameter are ignored.
  Mismatches(const Catalog& catalog, const AttributeValues& params, bool only_parameters)
      : index_(catalog.terms()), params_(params), only_parameters_(only_parameters) {}

  std::vector<WrongRule> in(const Condition& condition) {
    look_at(condition);
    return std::move(found_);
  }

 private:
  enum class Holds : std::uint8_t { kEither, kNumbers, kText };

  void look_at(const Condition& condition) {
    for (const Condition& part : condition.parts) look_at(part);
    if (condition.left.empty()) return;
    const Operand& left = condition.left[0];
    look_at_arithmetic(left);
    for (const Operand& right : condition.right) {
      look_at_arithmetic(right);
      if (condition.op == Condition::Op::kEqual) continue;
      if (only_parameters_ && !left.has(Operand::Kind::kParameter) && !right.has(Operand::Kind::kParameter)) continue;
      look_for_year(left, right);
      look_for_year(right, left);
      if (holds(left) == Holds::kNumbers && holds(right) == Holds::kText) note(right, "be ordered against one");
      if (holds(right) == Holds::kNumbers && holds(left) == Holds::kText) note(left, "be ordered against one");
    }
  }

  void look_at_arithmetic(const Operand& operand) {
    for (const Operand& part : operand.parts) {
      look_at_arithmetic(part);
      if (holds(part) == Holds::kText && (!only_parameters_ || part.kind == Operand::Kind::kParameter))
        note(part, "be calculated with");
    }
  }

  // Catches a bare year that is compared with a time. As an epoch time, 2024 would lie in the first hour of 1970.
  void look_for_year(const Operand& attribute, const Operand& other) {
    const AttributeValue* const value = value_of(other);
    const FieldId field = attribute.kind == Operand::Kind::kAttribute ? index_.find_field(attribute.name) : kNoId;
    if (value == nullptr || value->texts.size() != 1 || field == kNoId) return;
    const double year = parse_attribute_number(value->texts[0]).value_or(0);
    if (year < kFirstYear || year > kLastYear || 2 * index_.fields()[field].times <= index_.fields()[field].values)
      return;
    found_.push_back({value->texts[0], fmt::format("at column {0}, {1} would be seconds since 1970; write '{1}-01-01'",
                                                   other.column, year)});
  }

  const AttributeValue* value_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::kLiteral) return &operand.value;
    const auto given = operand.kind == Operand::Kind::kParameter ? params_.find(operand.name) : params_.end();
    return given == params_.end() ? nullptr : &given->second;
  }

  Holds holds(const Operand& operand) const {
    if (operand.kind == Operand::Kind::kNow || !operand.parts.empty()) return Holds::kNumbers;
    if (const AttributeValue* value = value_of(operand)) {
      const auto numbers = static_cast<std::size_t>(std::ranges::count_if(
          value->texts, [value](const std::string& text) { return ordering_value(text, value->type).has_value(); }));
      if (value->texts.empty() || (numbers > 0 && numbers < value->texts.size())) return Holds::kEither;
      return numbers > 0 ? Holds::kNumbers : Holds::kText;
    }
    const FieldId id =
        std::ranges::count(kKindsOfAttributes, operand.kind) > 0 ? index_.find_field(operand.name) : kNoId;
    if (id == kNoId) return Holds::kEither;
    // Go by the majority. A few prices that say "on request" do not make the attribute text, and the title "1984" does
    // not make titles numeric.
    const TermIndex::Field& field = index_.fields()[id];
    if (2 * std::max(field.magnitudes.size(), field.times) > field.values) return Holds::kNumbers;
    return field.magnitudes.size() == 0 && index_.items_with_several(id).empty() ? Holds::kText : Holds::kEither;
  }

  void note(const Operand& operand, std::string_view use) {
    const AttributeValue* const value = value_of(operand);
    const std::string shown =
        printable((value != nullptr ? value->texts[0] : operand.name).substr(0, kLongestShownText));
    found_.push_back(
        {shown,
         value != nullptr
             ? fmt::format("at column {}, '{}' is neither a number nor a time, so it cannot {}. Write a number, a "
                           "date such as '2024-06-01', or now - 48h without quotes",
                           operand.column, shown, use)
             : fmt::format("at column {}, no item has a number or a time as its '{}', so that cannot {}",
                           operand.column, shown, use)});
  }

  const TermIndex& index_;
  const AttributeValues& params_;
  const bool only_parameters_;
  std::vector<WrongRule> found_;
};

void refuse_the_first(const std::vector<WrongRule>& wrong) {
  if (!wrong.empty()) throw RequestError(wrong.front().message);
}

}  // namespace

void check_condition(const Catalog& catalog, const Condition& condition, const AttributeValues& params) {
  for (const Operand::Kind kind : kKindsOfAttributes) {
    for (const Operand& operand : condition.operands(kind)) {
      if (const auto message = unknown_attribute(catalog, operand.name))
        throw RequestError(fmt::format("at column {}, {}", operand.column, *message));
    }
  }
  refuse_the_first(Mismatches(catalog, params, false).in(condition));
}

void check_parameters(const Catalog& catalog, const Condition& condition, const AttributeValues& params) {
  refuse_the_first(Mismatches(catalog, params, true).in(condition));
}

std::vector<WrongRule> wrong_rules(const Catalog& catalog, const Scenarios& scenarios) {
  std::vector<WrongRule> all;
  const AttributeValues no_params;
  for (const auto& entry : scenarios.all()) {
    const auto add = [&](std::string_view subject, std::string_view message) {
      all.push_back(
          {fmt::format("{} {}", entry.first, subject), fmt::format("scenarios.{}: {}", entry.first, message)});
    };
    std::vector<std::string> attributes = entry.second.attributes();
    for (const std::string& attribute : sort_unique(attributes)) {
      const std::optional<std::string> message = unknown_attribute(catalog, attribute);
      if (!message) continue;
      add(attribute, *message);
      all.back().was_right = std::ranges::count(catalog.terms().fields(), attribute, &TermIndex::Field::name) > 0;
    }
    for (const Condition* condition : entry.second.conditions()) {
      for (const WrongRule& wrong : Mismatches(catalog, no_params, false).in(*condition))
        add(wrong.subject, wrong.message);
    }
  }
  return all;
}

}  // namespace freshet
