#include "engine/models/content/field_weights.h"

namespace freshet {

FieldWeights::FieldWeights(const Catalog& catalog, Tables& tables, bool discard_stored)
    : catalog_(catalog), record_(tables, TableTag::kFieldWeights, [this](ByteWriter& out) {
        out.put(last_user_);
        out.put(last_item_);
        for (const auto& [name, matches] : matches_) {
          out.put_all(name);
          out.put(matches);
        }
      }) {
  if (discard_stored) return;
  record_.load([this](ByteReader& in) {
    in.get(last_user_);
    in.get(last_item_);
    while (!in.done()) in.get(matches_[std::string(in.get_text())]);
  });
}

void FieldWeights::count(ItemId item, ItemId other, float Matches::*which) {
  constexpr float kMostEvidence = 100'000;  // Above this, the counts are halved, so that old evidence fades.
  const TermIndex& index = catalog_.terms();
  shared_.assign(index.term_count(), index.terms_of(other), std::identity{});
  for (const TermId term : index.terms_of(item)) {
    const TermIndex::TermCount counted = index.count_of(term);
    if (counted.items == 0 || !shared_.contains(term)) continue;
    Matches& matches = matches_[index.fields()[counted.field].name];
    // Weight a match by the value's rarity, so that a value shared by half the catalogue does not drown a rare one.
    matches.*which += std::log2(static_cast<float>(index.described_items() + 1) / static_cast<float>(counted.items));
    if (matches.*which > kMostEvidence) matches = {matches.in_a_row / 2, matches.by_chance / 2};
  }
}

void FieldWeights::apply(const Delta& delta) {
  if (catalog_.terms().described_items() == 0) return;
  for (const SequenceChange& step : delta.steps) {
    if (step.sign < 0 || step.at == step.first || step.user == last_user_) continue;
    const ItemId item = delta.sequences[step.at].id;
    if (last_item_ != kNoId && last_item_ != item) {
      count(item, delta.sequences[step.at - 1].id, &Matches::in_a_row);
      count(item, last_item_, &Matches::by_chance);
    }
    last_user_ = step.user;
    last_item_ = item;
  }
}

float FieldWeights::of(const TermIndex::Field& field) const {
  constexpr float kPriorEvidence = 100;
  // Until there is evidence, assume that a text attribute matters and a numeric one does not.
  const float prior = 2 * field.magnitudes.size() > field.values ? 0 : 1;
  const auto found = matches_.find(field.name);
  const Matches matches = found == matches_.end() ? Matches() : found->second;
  const float share =
      (matches.in_a_row - matches.by_chance + prior * kPriorEvidence) / (matches.in_a_row + kPriorEvidence);
  return std::clamp(share, 0.0F, 1.0F);
}

}  // namespace freshet
