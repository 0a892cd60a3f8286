#include "engine/ranking/sources/ncf_source.h"

namespace freshet {

NcfSource::NcfSource(FeatureSchema& schema)
    : features_{schema.add("taste"), schema.add("like_now"), schema.add("like_lately")} {}

void NcfSource::prefetch(const ListRequest& request, std::span<const ItemId> items) const {
  if (request.view.ncf != nullptr) request.view.ncf->prefetch_items(items);
}

void NcfSource::describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) {
  const Ncf* ncf = request.view.ncf;
  if (ncf == nullptr || !load_taste(*ncf, request.subject, request.signals.seeds(), query_)) return;
  seed_items_.clear();
  for (const Cell& seed : request.signals.seeds()) seed_items_.push_back(seed.id);
  ncf->prefetch_items(seed_items_);
  const std::span<const ItemId> items = candidates.items();
  const auto column = [&](std::size_t at) { return std::span(table.add_column(features_[at]), items.size()); };
  const std::array columns = {column(0), column(1), column(2)};
  ncf->score(query_, items, columns[0]);
  ncf->likeness(query_, seed_items_, items, columns[1], columns[2]);
  // Standardised, since the scale of NCF's scores depends on the model and the loss.
  const float per_candidate = 1 / static_cast<float>(items.size());
  for (const std::span<float> scores : columns) {
    const float mean = per_candidate * sum_of(scores.data(), table.padded_size());
    for (float& score : scores) score -= mean;
    const float scale = 1 / std::sqrt(per_candidate * dot(scores.data(), scores.data(), table.padded_size()) + 1e-3F);
    for (float& score : scores) score *= scale;
  }
}

}  // namespace freshet
