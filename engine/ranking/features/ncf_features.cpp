#include "engine/ranking/features/ncf_features.h"

namespace freshet {

NcfFeatures::NcfFeatures(FeatureSchema& schema)
    : features_{schema.add("taste"), schema.add("like_now"), schema.add("like_lately")} {}

void NcfFeatures::prefetch(Evidence& evidence, std::span<const ItemId> items) const {
  if (evidence.view.ncf != nullptr) evidence.view.ncf->prefetch_items(items);
}

void NcfFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const Ncf* ncf = evidence.view.ncf;
  if (!evidence.load_ncf_user(query_)) return;
  seed_items_.clear();
  for (const Cell& seed : evidence.seeds()) seed_items_.push_back(seed.id);
  ncf->prefetch_items(seed_items_);
  const auto column = [&](std::size_t at) { return std::span(table.add_column(features_[at]), items.size()); };
  const std::array columns = {column(0), column(1), column(2)};
  ncf->score(query_, items, columns[0]);
  ncf->history_similarity(query_, seed_items_, items, columns[1], columns[2]);
  // Standardise each column, because the scale of NCF's scores depends on the model and the loss.
  constexpr float kLeastVariance = 1e-3F;  // Scores that hardly differ must not be blown up.
  const float per_candidate = 1 / static_cast<float>(items.size());
  for (const std::span<float> scores : columns) {
    const float mean = per_candidate * sum_of(scores.data(), table.padded_size());
    for (float& score : scores) score -= mean;
    const float scale =
        1 / std::sqrt(per_candidate * dot(scores.data(), scores.data(), table.padded_size()) + kLeastVariance);
    for (float& score : scores) score *= scale;
  }
}

}  // namespace freshet
