#include "engine/models/feedback/context_counts.h"

#include <bit>

#include "engine/base/rough.h"

namespace freshet {
namespace {

constexpr int kFewestUsersOfAValue = 10;
// Context values are free text, so their number must be bounded. At this many, half are forgotten: first those with too
// few users, then the least recently used.
constexpr std::size_t kMostValues = 8192;
constexpr std::size_t kMostValuesOfAnItem = 192, kLeadersOfAValue = 24;
// A lift is smoothed towards 1, with a prior worth this many choices or clicks.
constexpr float kPriorChoices = 4, kPriorContextClicks = 3;
// Each choice with a value reduces the scores of that value's leading items by this fraction.
constexpr float kLeaderDecay = 0.005F;
// A name's counts are halved when they reach this many choices, so that its values' shares stay current.
constexpr double kChoicesRemembered = 20'000;
// An item's audience changes as it spreads, so its counts reflect roughly its last this many choices.
constexpr float kChoosersRemembered = 400;

}  // namespace

bool ContextCounts::counts(const Value& value) { return std::popcount(value.users) >= kFewestUsersOfAValue; }

ContextCounts::Value& ContextCounts::note_value(const ContextKey& key, std::uint64_t user) {
  if (values_.size() >= kMostValues && !values_.contains(key.value)) {
    std::vector<std::tuple<bool, std::uint64_t, std::uint32_t>> ranked;
    ranked.reserve(values_.size());
    for (const auto& [hash, value] : values_) ranked.emplace_back(counts(value), value.last_used, hash);
    std::ranges::sort(ranked);
    for (const auto& [is_counted, last_used, hash] : std::span(ranked).first(kMostValues / 2)) {
      if (const Value& value = values_.at(hash); value.choices > 0) choices_by_name_[value.name] -= value.choices;
      values_.erase(hash);
    }
    std::erase_if(choices_by_name_, [](const auto& name) { return name.second < 0.5; });
  }
  Value& value = values_[key.value];
  value.name = key.name;
  value.users |= std::uint64_t{1} << (user >> 58);
  value.last_used = ++uses_;
  return value;
}

ContextCounts::Entry& ContextCounts::entry_of(ItemId item, const ContextKey& key) {
  std::vector<Entry>& row = rows_.edit(item).values;
  if (const auto found = std::ranges::find(row, key, &Entry::key); found != row.end()) return *found;
  if (row.size() == kMostValuesOfAnItem)
    return *std::ranges::min_element(row, {},
                                     [](const Entry& each) { return each.choices + each.expected_clicks; }) = {key};
  reserve_one_more(row);
  return row.emplace_back(Entry{key});
}

void ContextCounts::count_choice(ItemId item, const ContextKey& key, Value& value) {
  const float choices = ++entry_of(item, key).choices;
  for (Entry& entry : rows_.edit(item).values) {
    if (entry.key.name == key.name) entry.choices -= entry.choices / kChoosersRemembered;
  }
  ++value.choices;
  if (double& all = choices_by_name_[key.name]; ++all > kChoicesRemembered) {
    all /= 2;
    for (auto& other : values_) other.second.choices /= other.second.name == key.name ? 2 : 1;
  }
  if (choices <= min_support_ - 1) return;
  std::vector<Leader>& leaders = value.leaders;
  for (Leader& leader : leaders) leader.score -= kLeaderDecay * leader.score;
  auto own = std::ranges::find(leaders, item, &Leader::item);
  if (own == leaders.end() && leaders.size() < kLeadersOfAValue) own = leaders.insert(own, {item});
  // As in the Space-Saving algorithm, a new item replaces the weakest one and inherits its score. An item that keeps
  // being chosen then soon holds its place.
  if (own == leaders.end()) (own = std::ranges::min_element(leaders, {}, &Leader::score))->item = item;
  ++own->score;
}

void ContextCounts::count(const FeedbackNote& note, std::span<const ContextKey> context, float expected_clicks) {
  const auto count_shown = [&](const ContextKey& key) {
    Entry& entry = entry_of(note.item, key);
    entry.expected_clicks += expected_clicks;
    entry.clicks += note.kind == FeedbackNote::Kind::kClick ? 1 : 0;
  };
  if (note.kind != FeedbackNote::Kind::kChoice) count_shown(key_of(note.shown.scenario));
  for (const ContextKey& key : context) {
    Value& value = note_value(key, note.user);
    if (counts(value))
      note.kind == FeedbackNote::Kind::kChoice ? count_choice(note.item, key, value) : count_shown(key);
  }
}

void ContextCounts::forget_item(ItemId item) {
  const std::vector<Entry>& row = rows_.get(item).values;
  if (row.empty()) return;
  const auto forget_in = [item](Value& value) {
    std::erase_if(value.leaders, [item](const Leader& leader) { return leader.item == item; });
  };
  // The row has every value that the item may lead, unless it is full and has had to give some up.
  if (row.size() == kMostValuesOfAnItem) {
    for (auto& each : values_) forget_in(each.second);
  }
  for (const Entry& entry : row) {
    if (const auto found = values_.find(entry.key.value); found != values_.end()) forget_in(found->second);
  }
  rows_.edit(item) = {};
}

void ContextCounts::find_known(std::span<const ContextKey> context, std::vector<Known>& known) const {
  known.clear();
  for (const ContextKey& key : context) {
    const auto found = values_.find(key.value);
    if (found == values_.end() || !counts(found->second)) continue;
    const double choices = found->second.choices;
    known.push_back({key, choices > 0 ? static_cast<float>(choices / choices_by_name_.at(key.name)) : 0});
  }
}

ContextCounts::Lift ContextCounts::choice_lift(std::span<const Entry> row, std::span<const Known> known) const {
  Lift lift;
  for (const auto& [key, share] : known) {
    float own = 0, all = 0;
    for (const Entry& entry : row) {
      all += entry.key.name == key.name ? entry.choices : 0;
      own += entry.key == key ? entry.choices : 0;
    }
    // Treat a count below `min_support` as 0, so that the lift does not reveal what a few users chose.
    if (own <= min_support_ - 1) all -= std::exchange(own, 0.0F);
    const float one = rough_log((own + kPriorChoices) / (share * all + kPriorChoices));
    lift = {lift.sum + one, std::min(lift.least, one), std::max(lift.greatest, one)};
  }
  return lift;
}

float ContextCounts::click_lift(std::span<const Entry> row, const ContextKey& key) const {
  Entry own, all;
  for (const Entry& entry : row) {
    if (entry.key == key) own = entry;
    if (entry.key.name != key.name) continue;
    all.clicks += entry.clicks;
    all.expected_clicks += entry.expected_clicks;
  }
  if (own.clicks < min_support_) all.clicks -= std::exchange(own.clicks, 0.0F);
  const float expected = own.expected_clicks > 0 ? all.clicks * own.expected_clicks / all.expected_clicks : 0;
  return rough_log((own.clicks + kPriorContextClicks) / (expected + kPriorContextClicks));
}

void ContextCounts::write(ByteWriter& out) const {
  out.put(uses_);
  out.put(choices_by_name_.size());
  for (const auto& [name, choices] : choices_by_name_) {
    out.put(name);
    out.put(choices);
  }
  out.put(values_.size());
  for (const auto& [hash, value] : values_) {
    out.put(hash);
    out.put(value.name);
    out.put(value.users);
    out.put(value.choices);
    out.put(value.last_used);
    out.put_all(value.leaders);
  }
}

void ContextCounts::read(ByteReader& in) {
  in.get(uses_);
  for (auto left = in.get<std::size_t>(); left > 0; --left) in.get(choices_by_name_[in.get<std::uint32_t>()]);
  for (auto left = in.get<std::size_t>(); left > 0; --left) {
    Value& value = values_[in.get<std::uint32_t>()];
    in.get(value.name);
    in.get(value.users);
    in.get(value.choices);
    in.get(value.last_used);
    in.get_all(value.leaders);
  }
}

std::size_t ContextCounts::resident_bytes() const {
  return values_.size() * (2 * sizeof(Value) + 2 * kLeadersOfAValue * sizeof(Leader));
}

}  // namespace freshet
