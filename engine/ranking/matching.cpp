#include "engine/ranking/matching.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "engine/base/interruption.h"
#include "engine/events/oversized_list.h"
#include "engine/ranking/column_scan.h"

namespace freshet {
namespace {

// Evaluates all comparisons first, so that those that need a scan can share one, and then combines their results.
class Matcher {
 public:
  Matcher(const Catalog& catalog, const Bindings& bindings)
      : catalog_(catalog), constants_(catalog, bindings), scan_(catalog, constants_) {}

  ItemSet match(const Condition& condition) {
    start_comparisons(condition);
    scan_.run();
    ItemSet items = combine(condition);
    const TermIndex& index = catalog_.terms();
    for (const Operand& attribute : condition.operands(Operand::Kind::kAttribute)) {
      for (const ItemId item : index.items_with(index.find_field(attribute.name), std::string(kOversizedList)))
        items.erase(item);
    }
    return items;
  }

 private:
  // One side of a comparison: either an operand that uses an attribute of the item, or constant values.
  struct Bound {
    const Operand* operand = nullptr;
    std::vector<AttributeValue> values;
  };

  void start_comparisons(const Condition& condition) {
    for (const Condition& part : condition.parts) start_comparisons(part);
    if (!condition.parts.empty()) return;
    ItemSet& items = compared_[&condition];
    items.reset(catalog_.size());
    if (condition.is_empty()) return items.invert();

    const auto has_time = [this](const Operand& operand) { return constants_.has_time(operand); };
    const bool as_times = has_time(condition.left[0]) || std::ranges::any_of(condition.right, has_time);
    const Bound left = bind(condition.left[0], as_times);
    Bound constants;
    for (const Operand& operand : condition.right) {
      Bound right = bind(operand, as_times);
      if (right.operand != nullptr) compare(condition.op, left, right, as_times, items);
      std::ranges::move(right.values, std::back_inserter(constants.values));
    }
    if (!constants.values.empty()) compare(condition.op, left, constants, as_times, items);
  }

  Bound bind(const Operand& operand, bool as_times) const {
    if (operand.has(Operand::Kind::kAttribute)) return {&operand};
    return {nullptr, constants_.values_of(operand, as_times)};
  }

  static ColumnScan::Side side_of(const Bound& bound, bool as_times) {
    ColumnScan::Side side{bound.operand};
    side.constant.add(bound.values, as_times);
    side.constant.sort();
    return side;
  }

  void compare(Condition::Op op, const Bound& left, const Bound& right, bool as_times, ItemSet& items) {
    if (left.operand == nullptr && right.operand == nullptr) {
      if (!side_of(left, as_times).constant.compares(op, side_of(right, as_times).constant)) return;
      items.reset(catalog_.size());
      return items.invert();
    }
    const Bound &varying = left.operand != nullptr ? left : right, &other = left.operand != nullptr ? right : left;
    if (op != Condition::Op::kEqual || other.operand != nullptr || !varying.operand->parts.empty())
      return scan_.add(op, side_of(left, as_times), side_of(right, as_times), as_times, items);

    add_equal(varying.operand->name, other.values, items);
    if (!as_times) return;
    // The index treats a date and the equal epoch number as different terms, so equal times also need a scan.
    ColumnScan::Side times = side_of(other, as_times);
    times.constant.texts.clear();
    if (!times.constant.numbers.empty()) scan_.add(op, {varying.operand}, std::move(times), as_times, items);
  }

  void add_equal(const std::string& attribute, std::span<const AttributeValue> values, ItemSet& items) const {
    const TermIndex& index = catalog_.terms();
    const FieldId field = index.find_field(attribute);
    std::vector<const PostingList*> lists;
    for (const AttributeValue& value : values) {
      Interruption::poll(value.texts.size());
      for (const std::string& text : value.texts) {
        if (attribute != "id") {
          lists.push_back(&index.items_with(field, canonical_text(text, value.type)));
        } else if (const ItemId item = catalog_.find(text); item != kNoId) {
          items.insert(item);
        }
      }
    }
    // Read each posting list only once: a value may be given a thousand times, and half the catalogue may have it.
    for (const PostingList* postings : sort_unique(lists)) {
      Interruption::poll(postings->size() / 8);
      for (std::size_t run = 0; run < postings->run_count(); ++run) items.insert_sorted(postings->run(run));
    }
  }

  ItemSet combine(const Condition& condition) {
    if (condition.parts.empty()) return std::move(compared_.at(&condition));
    ItemSet items = combine(condition.parts[0]);
    if (condition.op == Condition::Op::kNot) items.invert();
    if (condition.op == Condition::Op::kAnd) items.intersect(combine(condition.parts[1]));
    if (condition.op == Condition::Op::kOr) items.unite(combine(condition.parts[1]));
    return items;
  }

  const Catalog& catalog_;
  const Constants constants_;
  ColumnScan scan_;
  std::map<const Condition*, ItemSet> compared_;
};

}  // namespace

ItemSet items_matching(const Catalog& catalog, const Condition& condition, const Bindings& bindings) {
  return Matcher(catalog, bindings).match(condition);
}

}  // namespace freshet
