#include "engine/ranking/matching.h"

#include <fmt/format.h>
#include <cmath>

#include "engine/base/text.h"

namespace freshet {
namespace {

bool compares(Condition::Op op, std::string_view left, AttributeValue::Type left_type, std::string_view right,
              AttributeValue::Type right_type) {
  if (op == Condition::Op::kEqual) return canonical_text(left, left_type) == canonical_text(right, right_type);
  const std::optional<double> from = magnitude_of(left, left_type), to = magnitude_of(right, right_type);
  if (from.has_value() != to.has_value()) return false;
  const std::partial_ordering order = from ? *from <=> *to : left <=> right;
  return op == Condition::Op::kLess ? std::is_lt(order) : std::is_lteq(order);
}

class Matcher {
 public:
  Matcher(const Catalog& catalog, const Bindings& bindings)
      : catalog_(catalog), index_(catalog.terms()), bindings_(bindings) {}

  ItemSet match(const Condition& condition) const {
    if (condition.parts.empty()) return compare(condition);
    ItemSet items = match(condition.parts[0]);
    if (condition.op == Condition::Op::kNot) items.invert();
    if (condition.op == Condition::Op::kAnd) items.intersect(match(condition.parts[1]));
    if (condition.op == Condition::Op::kOr) items.unite(match(condition.parts[1]));
    return items;
  }

 private:
  // An attribute of each item, or else a value that is the same for all. With neither, it is missing.
  struct Side {
    const std::string* attribute = nullptr;
    std::optional<AttributeValue> value;
  };

  Side bind(const Operand& operand) const {
    switch (operand.kind) {
      case Operand::Kind::kLiteral: return {nullptr, operand.value};
      case Operand::Kind::kAttribute: return {&operand.name};
      case Operand::Kind::kSeedAttribute:
        return {nullptr, bindings_.seed != nullptr ? bindings_.seed->attribute(operand.name) : std::nullopt};
      case Operand::Kind::kParameter: break;
    }
    if (bindings_.params == nullptr || !bindings_.params->contains(operand.name))
      throw RequestError(
          fmt::format("params has no value for ${} at column {}", printable(operand.name), operand.column));
    return {nullptr, bindings_.params->at(operand.name)};
  }

  // Of a list, only the least or greatest number and text can decide an order.
  static std::vector<Side> extremes_of(const Side& side, bool greatest) {
    if (!side.value || side.value->texts.size() == 1) return {side};
    constexpr AttributeValue::Type kText = AttributeValue::Type::kText;
    std::vector<Side> extremes(2);
    for (const std::string& text : side.value->texts) {
      std::optional<AttributeValue>& held = extremes[magnitude_of(text, kText) ? 0 : 1].value;
      if (!held || compares(Condition::Op::kLess, held->texts[0], kText, text, kText) == greatest)
        held = AttributeValue::text(text);
    }
    return extremes;
  }

  ItemSet compare(const Condition& comparison) const {
    ItemSet items;
    items.reset(catalog_.size());
    for (const Operand& left : comparison.left) {
      for (const Operand& right : comparison.right) {
        const bool orders = comparison.op != Condition::Op::kEqual;
        for (const Side& from : orders ? extremes_of(bind(left), false) : std::vector{bind(left)}) {
          for (const Side& to : orders ? extremes_of(bind(right), true) : std::vector{bind(right)})
            add_matches(comparison.op, from, to, items);
        }
      }
    }
    if (comparison.is_empty()) items.invert();
    return items;
  }

  bool holds(Condition::Op op, const Side& left, const Side& right, const Item& item) const {
    const std::optional<AttributeValue> from = left.attribute != nullptr ? item.attribute(*left.attribute) : left.value;
    const std::optional<AttributeValue> to =
        right.attribute != nullptr ? item.attribute(*right.attribute) : right.value;
    return from && to && std::ranges::any_of(from->texts, [&](const std::string& one) {
             return std::ranges::any_of(
                 to->texts, [&](const std::string& other) { return compares(op, one, from->type, other, to->type); });
           });
  }

  void add_matches(Condition::Op op, const Side& left, const Side& right, ItemSet& items) const {
    if (left.attribute == nullptr && right.attribute == nullptr) {
      if (!holds(op, left, right, Item())) return;
      items.reset(catalog_.size());
      return items.invert();
    }
    if (is_missing(left) || is_missing(right)) return;
    if (op == Condition::Op::kEqual && (left.value || right.value))
      return left.value ? add_equal(*right.attribute, *left.value, items)
                        : add_equal(*left.attribute, *right.value, items);

    const auto add_if_it_holds = [&](ItemId item) {
      if (holds(op, left, right, catalog_[item])) items.insert(item);
    };
    if (!has_magnitudes(left) || !has_magnitudes(right) || (!is_all_numbers(left) && !is_all_numbers(right))) {
      for (ItemId item = 0; item < catalog_.size(); ++item) add_if_it_holds(item);
      return;
    }
    if (op == Condition::Op::kLess) scan(left, right, std::less{}, items);
    if (op == Condition::Op::kLessOrEqual) scan(left, right, std::less_equal{}, items);
    if (op == Condition::Op::kEqual) scan(left, right, std::equal_to{}, items);
    for (const Side* side : {&left, &right}) {
      if (side->attribute != nullptr)
        std::ranges::for_each(index_.items_with_several(index_.find_field(*side->attribute)), add_if_it_holds);
    }
  }

  bool is_missing(const Side& side) const {
    return side.attribute == nullptr ? !side.value
                                     : *side.attribute != "id" && index_.find_field(*side.attribute) == kNoId;
  }
  const TermIndex::Field& field_of(const Side& side) const {
    return index_.fields()[index_.find_field(*side.attribute)];
  }
  bool has_magnitudes(const Side& side) const {
    if (side.attribute != nullptr) return *side.attribute != "id";
    return side.value->texts.size() == 1 && magnitude_of(side.value->texts[0], side.value->type);
  }
  // No text can then compare with it.
  bool is_all_numbers(const Side& side) const {
    return side.attribute == nullptr || field_of(side).magnitudes.size() == field_of(side).values;
  }

  void add_equal(const std::string& attribute, const AttributeValue& value, ItemSet& items) const {
    for (const std::string& text : value.texts) {
      if (attribute != "id") {
        items.insert_sorted(index_.items_with(index_.find_field(attribute), canonical_text(text, value.type)));
      } else if (const ItemId item = catalog_.find(text); item != kNoId) {
        items.insert(item);
      }
    }
  }

  template <class Compare>
  void scan(const Side& left, const Side& right, Compare holds_for, ItemSet& items) const {
    constexpr std::size_t kWordsPerBlock = MagnitudeColumn::kBlock / 64;
    MagnitudeColumn::Values left_values, right_values;
    if (left.value) left_values.fill(*magnitude_of(left.value->texts[0], left.value->type));
    if (right.value) right_values.fill(*magnitude_of(right.value->texts[0], right.value->type));
    const MagnitudeColumn* const left_column = left.value ? nullptr : &field_of(left).magnitudes;
    const MagnitudeColumn* const right_column = right.value ? nullptr : &field_of(right).magnitudes;
    const std::span<std::uint64_t> words = items.words();
    for (std::size_t block = 0; block * kWordsPerBlock < words.size(); ++block) {
      const auto* const from = left.value ? &left_values : left_column->block(block, left_values);
      const auto* const to = right.value ? &right_values : right_column->block(block, right_values);
      if (from == nullptr || to == nullptr) continue;
      for (std::size_t word = 0; word < kWordsPerBlock && block * kWordsPerBlock + word < words.size(); ++word) {
        words[block * kWordsPerBlock + word] |= vectorised([=] {
          std::uint64_t bits = 0;
          for (std::uint64_t bit = 0; bit < 64; ++bit)
            bits |= (holds_for((*from)[64 * word + bit], (*to)[64 * word + bit]) ? std::uint64_t{1} : 0) << bit;
          return bits;
        });
      }
    }
  }

  const Catalog& catalog_;
  const TermIndex& index_;
  const Bindings& bindings_;
};

}  // namespace

ItemSet items_matching(const Catalog& catalog, const Condition& condition, const Bindings& bindings) {
  return Matcher(catalog, bindings).match(condition);
}

std::optional<std::string> unknown_attribute(const Catalog& catalog, const std::string& name) {
  if (catalog.terms().find_field(name) != kNoId || name == "id" || name == "title" || name == "tags")
    return std::nullopt;
  const std::string shown = printable(name.substr(0, 100));
  return fmt::format("no item has the attribute '{}'; did you mean '{}', or text in single quotes?", shown,
                     nearest_word(shown, catalog.terms().attribute_names()));
}

}  // namespace freshet
