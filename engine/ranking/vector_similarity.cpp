#include "engine/ranking/vector_similarity.h"

#include <algorithm>
#include <utility>

namespace freshet {

bool VectorSimilarity::reset(std::span<const Cell> newest_first) {
  constexpr std::array<float, kMeans> kKeptForEachNewerSeed = {0, 0.5F, 0.8F};
  length_ = 0;
  for (auto seed = newest_first.begin(); seed != newest_first.end() && length_ == 0 && !index_.empty(); ++seed)
    length_ = index_.length_of(seed->id);
  for (std::size_t mean = 0; applies() && mean < kMeans; ++mean) {
    sum_.assign(length_, 0);
    float weight = 1, weights = 0;
    for (const Cell& seed : newest_first) {
      if (!applies_to(seed.id) || weight == 0) continue;
      index_.add_to(sum_, seed.id, weight);
      weights += std::exchange(weight, weight * kKeptForEachNewerSeed[mean]);
    }
    index_.prepare(sum_, probes_[mean]);
    probes_[mean].unit /= weights;
  }
  return applies();
}

float VectorSimilarity::between(ItemId item, ItemId seed) const {
  if (!applies_to(item) || !applies_to(seed)) return 0;
  std::vector<float> centred(length_);
  index_.add_to(centred, seed, 1);
  VectorIndex::Probe probe;
  index_.prepare(centred, probe);
  return index_.compare(probe, item);
}

void VectorSimilarity::gather_by_index(const ItemSet* within) {
  constexpr std::size_t kFewestLists = 24, kMostLists = 256, kWantedHits = 4000, kMostLooks = 200'000;
  std::size_t lists = 0, hits = 0, looks = 0;
  for (const auto [distance, direction] : VectorIndex::largest_projections(sum_, kMostLists)) {
    if (looks >= kMostLooks || (lists++ >= kFewestLists && hits >= kWantedHits)) break;
    const PostingList* const list = index_.items_along(length_, direction);
    for (std::size_t run = list == nullptr ? 0 : list->run_count(); run-- > 0 && looks < kMostLooks;) {
      const std::span<const ItemId> items = list->run(run);
      looks += items.size();
      if (items.back() >= votes_.size()) votes_.resize(items.back() + 1);
      for (const ItemId item : items) {
        if (within != nullptr && !within->contains(item)) continue;
        ++hits;
        if (votes_[item] == 0) scored_.push_back({0, item});
        votes_[item] += distance * distance + 1e-6F;
      }
    }
  }
  for (Scored& each : scored_) each.score = std::exchange(votes_[each.item], 0);
}

void VectorSimilarity::keep_best(std::size_t count) {
  if (scored_.size() <= count) return;
  std::ranges::nth_element(scored_, scored_.begin() + static_cast<std::ptrdiff_t>(count), std::greater{},
                           [](const Scored& each) { return std::pair(each.score, each.item); });
  scored_.resize(count);
}

void VectorSimilarity::find(const Eligibility& eligibility, std::size_t count, std::vector<ItemId>& found) {
  // Comparing kMostScanned vectors costs about as much as a search of the index.
  constexpr std::size_t kMostScanned = 2000, kComparedAfterIndex = 500, kPrefetchedAhead = 8;
  if (!applies()) return;
  scored_.clear();
  const ItemSet* const within = eligibility.restriction();
  const PostingList& all = index_.items_of_length(length_);
  std::size_t most_compared = kMostScanned;
  if (all.size() <= kMostScanned) {
    for (const ItemId item : all) scored_.push_back({0, item});
  } else if (within != nullptr && within->count() <= kMostScanned) {
    within->visit_while([this](ItemId item) {
      if (applies_to(item)) scored_.push_back({0, item});
      return true;
    });
  } else {
    gather_by_index(within);
    most_compared = kComparedAfterIndex;
  }
  std::erase_if(scored_, [&eligibility](const Scored& each) { return !eligibility.allows(each.item); });
  keep_best(most_compared);
  for (std::size_t at = 0; at < scored_.size(); ++at) {
    if (at + kPrefetchedAhead < scored_.size()) index_.prefetch(scored_[at + kPrefetchedAhead].item);
    scored_[at].score = index_.compare(probes_[kLately], scored_[at].item);
  }
  keep_best(count);
  // The order that nth_element leaves differs between standard libraries.
  std::ranges::sort(scored_, {}, &Scored::item);
  for (const Scored& each : scored_) {
    if (each.score > 0) found.push_back(each.item);
  }
}

}  // namespace freshet
