#pragma once

#include <map>

#include "engine/base/item_set.h"
#include "engine/ranking/operand_values.h"

namespace freshet {

// Evaluates those comparisons of a condition that the inverted index cannot answer. It scans the catalogue once for all
// of them, a block of items at a time, so that an item's text is read only once however often it is compared.
class ColumnScan {
 public:
  // One side of a comparison: either an operand that uses an attribute of the item, or constant values.
  struct Side {
    const Operand* operand = nullptr;
    ValueSet constant;
  };

  ColumnScan(const Catalog& catalog, const Constants& constants) : catalog_(catalog), constants_(constants) {}

  // Registers a comparison. `run` adds the items that satisfy it to `matches`. At most one side may be constant.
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
    // The items that must be compared individually, because the numeric columns are not enough.
    std::optional<ItemSet> one_by_one;
  };
  // One item's values for one attribute.
  struct Loaded {
    ItemId item = kNoId;
    ValueSet values;
  };

  const TermIndex::Field* field_of(const Operand& attribute) const;
  bool may_have_text(const Side& side) const;
  std::optional<ItemSet> unsettled_by_numbers(const Side& left, const Side& right) const;
  // Returns the operand's number for each item of the block, or null if no item has one. The result may be `scratch`.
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
  // Keyed by the attribute's name, and by whether its values are read as times.
  std::map<std::pair<std::string_view, bool>, std::vector<Loaded>> loaded_;
};

}  // namespace freshet
