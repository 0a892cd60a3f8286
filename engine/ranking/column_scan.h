#pragma once

#include <map>

#include "engine/base/item_set.h"
#include "engine/ranking/operand_values.h"

namespace freshet {

// Answers the comparisons of one condition that no list of items in the index answers. It goes through the catalogue
// once for all of them, a block of items at a time, so that an item's text is read once however often it is compared.
class ColumnScan {
 public:
  // An operand that names an attribute of the item, or else values that are the same for all items.
  struct Side {
    const Operand* operand = nullptr;
    ValueSet constant;
  };

  ColumnScan(const Catalog& catalog, const Constants& constants) : catalog_(catalog), constants_(constants) {}

  // `run` will add the items for which it holds to `matches`. At most one side is constant.
  void add(Condition::Op op, Side left, Side right, bool as_times, ItemSet& matches);
  void run();

 private:
  static constexpr std::size_t kBlock = MagnitudeColumn::kBlock;
  using Numbers = MagnitudeColumn::Values;

  struct Comparison {
    Condition::Op op;
    Side left, right;
    bool as_times;
    ItemSet* matches;
    std::optional<ItemSet> one_by_one;  // The items for which a number on each side does not settle it.
  };
  // An item's values under one attribute.
  struct Loaded {
    ItemId item = kNoId;
    ValueSet values;
  };

  const TermIndex::Field* field_of(const Operand& attribute) const;
  bool may_have_text(const Side& side) const;
  std::optional<ItemSet> unsettled_by_numbers(const Side& left, const Side& right) const;
  // For the items of the block. The result may be `scratch`, and is null if no item has one.
  const Numbers* numbers_of(const Operand& operand, bool as_times, Numbers& scratch);
  double single_number_of(const Operand& constant, bool as_times);
  void compare_numbers(Comparison& comparison, const Numbers* left, const Numbers* right) const;
  void compare_one_by_one(Comparison& comparison, const Numbers* left, const Numbers* right);
  void load(const Operand& operand, ItemId item, const Numbers* numbers, bool as_times, ValueSet& values) const;
  std::span<std::uint64_t> block_of(ItemSet& items) const;

  const Catalog& catalog_;
  const Constants& constants_;
  std::vector<Comparison> comparisons_;
  std::size_t block_ = 0;
  std::map<const Operand*, double> single_numbers_;
  std::map<std::pair<std::string_view, bool>, std::vector<Loaded>> loaded_;  // By attribute, and whether as times.
};

}  // namespace freshet
