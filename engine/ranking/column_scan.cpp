#include "engine/ranking/column_scan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "engine/base/interruption.h"

namespace freshet {
namespace {

bool is_bare_attribute(const ColumnScan::Side& side) {
  return side.operand != nullptr && side.operand->kind == Operand::Kind::kAttribute;
}

// Sets the bit of each position in the block for which `holds` returns true.
template <class Test>
void set_bits_where(std::span<std::uint64_t> words, Test holds) {
  vectorised([=] {
    for (std::size_t word = 0; word < words.size(); ++word) {
      std::uint64_t bits = 0;
      for (std::uint64_t bit = 0; bit < 64; ++bit) bits |= (holds(64 * word + bit) ? std::uint64_t{1} : 0) << bit;
      words[word] |= bits;
    }
  });
}

template <class Left, class Right>
void set_bits_where_it_holds(Condition::Op op, std::span<std::uint64_t> words, Left left, Right right) {
  if (op == Condition::Op::kLess) set_bits_where(words, [=](std::size_t at) { return left(at) < right(at); });
  if (op == Condition::Op::kLessOrEqual) set_bits_where(words, [=](std::size_t at) { return left(at) <= right(at); });
  if (op == Condition::Op::kEqual) set_bits_where(words, [=](std::size_t at) { return left(at) == right(at); });
}

}  // namespace

const TermIndex::Field* ColumnScan::field_of(const Operand& attribute) const {
  const FieldId field = catalog_.terms().find_field(attribute.name);
  return field == kNoId ? nullptr : &catalog_.terms().fields()[field];
}

bool ColumnScan::may_have_text(const Side& side) const {
  if (!is_bare_attribute(side)) return !side.constant.texts.empty();
  const TermIndex::Field* const field = field_of(*side.operand);
  return field != nullptr && field->values > field->magnitudes.size();
}

std::optional<ItemSet> ColumnScan::unsettled_by_numbers(const Side& left, const Side& right) const {
  std::optional<ItemSet> items;
  for (const Side* side : {&left, &right}) {
    if (!is_bare_attribute(*side)) continue;
    // The index has no column for ids.
    if (side->operand->name == "id" || (may_have_text(left) && may_have_text(right))) {
      items.emplace().reset(catalog_.size());
      items->invert();
      break;
    }
    for (const ItemId item : catalog_.terms().items_with_several(catalog_.terms().find_field(side->operand->name))) {
      if (!items) items.emplace().reset(catalog_.size());
      items->insert(item);
    }
  }
  return items;
}

void ColumnScan::add(Condition::Op op, Side left, Side right, bool as_times, ItemSet& matches) {
  std::optional<ItemSet> one_by_one = unsettled_by_numbers(left, right);
  comparisons_.push_back({op, std::move(left), std::move(right), as_times, &matches, std::move(one_by_one)});
}

void ColumnScan::run() {
  if (comparisons_.empty()) return;
  Numbers left_scratch, right_scratch;
  for (block_ = 0; block_ * kBlock < catalog_.size(); ++block_) {
    for (Comparison& comparison : comparisons_) {
      const auto numbers = [&](const Side& side, Numbers& scratch) {
        return side.operand == nullptr ? nullptr : numbers_of(*side.operand, comparison.as_times, scratch);
      };
      const Numbers* const left = numbers(comparison.left, left_scratch);
      const Numbers* const right = numbers(comparison.right, right_scratch);
      compare_numbers(comparison, left, right);
      if (comparison.one_by_one) compare_one_by_one(comparison, left, right);
      // Comparing a block's numbers costs about as much as reading a few dozen items individually.
      Interruption::poll(comparison.one_by_one ? kBlock : kBlock / 64);
    }
  }
}

std::span<std::uint64_t> ColumnScan::block_of(ItemSet& items) const {
  const std::span<std::uint64_t> rest = items.words().subspan(block_ * kBlock / 64);
  return rest.first(std::min(rest.size(), kBlock / 64));
}

// Returns NaN for a list, because a list cannot be used in arithmetic with an item's attribute.
double ColumnScan::single_number_of(const Operand& constant, bool as_times) {
  const auto [known, is_new] = single_numbers_.try_emplace(&constant, NAN);
  if (is_new) {
    ValueSet values;
    values.add(constants_.values_of(constant, as_times), as_times);
    if (values.numbers.size() == 1) known->second = values.numbers[0];
  }
  return known->second;
}

const ColumnScan::Numbers* ColumnScan::numbers_of(const Operand& operand, bool as_times, Numbers& scratch) {
  const Numbers* numbers = &scratch;
  if (!operand.has(Operand::Kind::kAttribute)) {
    scratch.fill(single_number_of(operand, as_times));
  } else if (operand.parts.empty()) {
    const TermIndex::Field* const field = field_of(operand);
    numbers = field == nullptr ? nullptr : field->magnitudes.block(block_, scratch);
  } else {
    const bool has_times = as_times && keeps_unit(operand);
    const Numbers* const left = numbers_of(operand.parts[0], has_times, scratch);
    // This is too large for the stack, as the recursion can be 50 deep.
    const auto right_scratch = std::make_unique<Numbers>();
    const Numbers* const right = numbers_of(operand.parts[1], has_times, *right_scratch);
    if (left == nullptr || right == nullptr) return nullptr;
    for (std::size_t at = 0; at < kBlock; ++at) scratch[at] = calculate(operand.kind, (*left)[at], (*right)[at]);
    Interruption::poll(kBlock / 8);
  }
  if (numbers == nullptr || !as_times) return numbers;
  std::ranges::transform(*numbers, scratch.begin(), epoch_seconds);
  return &scratch;
}

void ColumnScan::compare_numbers(Comparison& comparison, const Numbers* left, const Numbers* right) const {
  const std::span<std::uint64_t> words = block_of(*comparison.matches);
  const auto each = [](const Numbers* numbers) { return [numbers](std::size_t at) { return (*numbers)[at]; }; };
  const auto same = [](double number) { return [number](std::size_t) { return number; }; };
  if (left != nullptr && right != nullptr)
    return set_bits_where_it_holds(comparison.op, words, each(left), each(right));
  const std::vector<double>& constants = (left != nullptr ? comparison.right : comparison.left).constant.numbers;
  if ((left == nullptr && right == nullptr) || constants.empty()) return;
  if (comparison.op == Condition::Op::kEqual && constants.size() > 1) {
    const Numbers& numbers = left != nullptr ? *left : *right;
    Interruption::poll(kBlock);
    return set_bits_where(words, [&](std::size_t at) {
      return !std::isnan(numbers[at]) && std::ranges::binary_search(constants, numbers[at]);
    });
  }
  // An inequality holds for some value in a list exactly if it holds for the list's minimum or maximum.
  if (left != nullptr) return set_bits_where_it_holds(comparison.op, words, each(left), same(constants.back()));
  set_bits_where_it_holds(comparison.op, words, same(constants.front()), each(right));
}

void ColumnScan::load(const Operand& operand, ItemId item, const Numbers* numbers, bool as_times,
                      ValueSet& values) const {
  values.numbers.clear();
  values.texts.clear();
  if (numbers != nullptr && !std::isnan((*numbers)[item % kBlock]))
    return values.numbers.push_back((*numbers)[item % kBlock]);
  std::optional<AttributeValue> value = operand.parts.empty() ? catalog_[item].attribute(operand.name) : std::nullopt;
  if (!value) return;
  // The numeric column shows that the value is not a number, so there is no need to parse it.
  if (value->texts.size() == 1 && operand.name != "id" && !parse_boolean(value->texts[0]))
    return values.texts.swap(value->texts);
  values.add({&*value, 1}, as_times);
  values.sort();
}

void ColumnScan::compare_one_by_one(Comparison& comparison, const Numbers* left, const Numbers* right) {
  const auto reader_of = [&](const Side& side, const Numbers* numbers) {
    std::vector<Loaded>* kept = nullptr;
    if (is_bare_attribute(side))
      (kept = &loaded_[{side.operand->name, comparison.as_times}])->resize(std::min(kBlock, catalog_.size()));
    return [this, &side, &comparison, numbers, kept, own = Loaded()](ItemId item) mutable -> const ValueSet& {
      if (side.operand == nullptr) return side.constant;
      Loaded& loaded = kept != nullptr ? (*kept)[item % kBlock] : own;
      if (loaded.item != item) load(*side.operand, loaded.item = item, numbers, comparison.as_times, loaded.values);
      return loaded.values;
    };
  };
  auto left_of = reader_of(comparison.left, left), right_of = reader_of(comparison.right, right);
  const std::span<std::uint64_t> wanted = block_of(comparison.one_by_one.value()),
                                 found = block_of(*comparison.matches);
  for (std::size_t word = 0; word < wanted.size(); ++word) {
    for (std::uint64_t bits = wanted[word] & ~found[word]; bits != 0; bits &= bits - 1) {
      const auto item = static_cast<ItemId>(block_ * kBlock + 64 * word + std::countr_zero(bits));
      if (left_of(item).compares(comparison.op, right_of(item))) comparison.matches->insert(item);
    }
  }
}

}  // namespace freshet
