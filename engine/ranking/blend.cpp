#include "engine/ranking/blend.h"

namespace freshet {

void Blend::gather() {
  if (settings_.sources.contains(BlendSource::kChosenAfter)) evidence_.add_followers();
  const std::size_t followers = evidence_.mentioned().size();
  if (settings_.sources.contains(BlendSource::kNeighbors)) evidence_.add_item_neighbors();
  count_ = 0;
  listed_.reset(sources_.cells->catalog().size());
  eligibility_.judge(evidence_.mentioned(), allowed_);
  nominate_best(evidence_.tallies().first(followers), Evidence::kAfterRecent, 40, Reason::kChosenAfter);
  nominate_best(evidence_.tallies(), Evidence::kSimilarLately, 10, Reason::kSimilar);
  if (settings_.sources.contains(BlendSource::kTrending)) nominate_trending();
  if (settings_.sources.contains(BlendSource::kNew)) nominate(sources_.trending->newcomers(), Reason::kNew);
  if (!settings_.repeat_after.empty()) {
    for (const Cell& seed : evidence_.seeds()) nominate({&seed.id, 1}, Reason::kTaste);
  }
}

const FeatureTable& Blend::describe(const Subject& subject, Time now) {
  describer_.describe(subject, candidates(), now);
  return describer_.features();
}

void Blend::make_room(std::size_t more) {
  if (candidates_.size() >= count_ + more) return;
  candidates_.resize(count_ + more);
  nominated_by_.resize(count_ + more);
}

// Without a branch: whether an item is listed already is as good as random.
void Blend::enlist(ItemId item, Reason reason, bool wanted) {
  candidates_[count_] = item;
  nominated_by_[count_] = reason;
  count_ += static_cast<std::size_t>(listed_.insert(item)) & static_cast<std::size_t>(wanted);
}

std::size_t Blend::nominate(std::span<const ItemId> items, Reason reason) {
  eligibility_.judge(items, allowed_);
  make_room(items.size());
  std::size_t allowed = 0;
  for (std::size_t at = 0; at < items.size(); ++at) {
    enlist(items[at], reason, allowed_[at] != 0);
    allowed += allowed_[at];
  }
  return allowed;
}

void Blend::nominate_best(std::span<const Evidence::Tally> tallies, Evidence::Sum strength, std::size_t count,
                          Reason reason) {
  count = std::max(count, settings_.k);

  const std::span<const std::uint16_t> best =
      top_.find(tallies.size(), count, [tallies, strength, allowed = allowed_.data()](std::size_t at) {
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(tallies[at][strength]) * allowed[at]);
      });
  make_room(best.size());
  // Where many tie at the cutoff, those that the newest items mention come first.
  const std::size_t most = count_ + 2 * count;
  const std::span<const ItemId> items = evidence_.mentioned();
  for (const std::size_t at : best) {
    if (count_ < most || !top_.is_on_last_step(at)) enlist(items[at], reason, true);
  }
}

void Blend::nominate_trending() {
  constexpr std::size_t kOfEachCount = 10;
  std::array<ItemId, kOfEachCount> items{};
  for (std::size_t count = 0; count < DecayedCounts::kCounts; ++count) {
    std::span<const DecayedCounts::Entry> leaders = sources_.trending->established().leaders(count);
    for (std::size_t wanted = kOfEachCount; wanted > 0 && !leaders.empty();) {
      const std::size_t size = std::min(wanted, leaders.size());
      std::ranges::transform(leaders.first(size), items.begin(), &DecayedCounts::Entry::id);
      leaders = leaders.subspan(size);
      wanted -= nominate(std::span(items).first(size), Reason::kTrending);
    }
  }
}

Reason Blend::reason(std::size_t candidate) const {
  const float similar = describer_.features().column(Describer::kSimilarShare)[candidate],
              after = describer_.features().column(Describer::kAfterShare)[candidate];
  // A faint link to the user's items is not why a trending item is there.
  if (std::max(similar, after) < 0.2F) return nominated_by_[candidate];
  return similar >= after ? Reason::kSimilar : Reason::kChosenAfter;
}

}  // namespace freshet
