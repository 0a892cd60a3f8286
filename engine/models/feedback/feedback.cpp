#include "engine/models/feedback/feedback.h"

#include "engine/base/rough.h"

namespace freshet {
namespace {

constexpr std::size_t kFeedbackLeaders = 128, kFeedbackNewcomers = 256;
// An item counts as tried once its clicks or its expected clicks reach this number.
constexpr float kClicksOfATrial = 4;
// At this many clicks in about a week, exploring is worth half of what it is on a busy site.
constexpr float kClicksOfAQuietSite = 200;

// Short steps use a Taylor series. An item's impressions come in many short steps, over which the errors of
// `rough_exp2` would add up.
float share_left_after(float halvings) {
  constexpr float kShortStep = 0.05F;
  const float exponent = kLogOfTwo * halvings;
  return halvings < kShortStep ? 1 - exponent + exponent * exponent / 2 : rough_exp2(-halvings);
}

bool is_same_list(const FeedbackNote& left, const FeedbackNote& right) {
  return left.kind == right.kind && left.user == right.user && left.time == right.time &&
         left.shown.scenario == right.shown.scenario;
}

}  // namespace

float Feedback::Rates::uncertainty() const { return 1 / std::sqrt(kPriorClicks + clicks[kOneWeek]); }

bool Feedback::Rates::is_untried() const { return std::max(clicks[kOneWeek], expected[kOneWeek]) < kClicksOfATrial; }

// Time never runs backwards here, so a late event is counted as if it happened at `newest`.
void Feedback::Rates::decay_until(Time time) {
  if (!empty() && time <= newest) return;
  constexpr float kMostHalvings = 40;                          // More would make the counts denormal, which is slow.
  const Time half_span = empty() ? 0 : time / 2 - newest / 2;  // Halving first avoids overflow.
  const float span = 2 * static_cast<float>(half_span);
  for (std::size_t at = 0; at < kHalfLives.size(); ++at) {
    const float halvings = span / static_cast<float>(kHalfLives[at]);
    const float left = halvings < kMostHalvings ? share_left_after(halvings) : 0;
    clicks[at] *= left;
    expected[at] *= left;
  }
  newest = time;
}

Feedback::Feedback(const Cells& cells, std::size_t min_support, Tables& tables)
    : cells_(cells),
      rates_(tables, TableTag::kFeedbackRates),
      record_(tables, TableTag::kFeedbackMeta, [this](ByteWriter& out) { write(out); }),
      contexts_(tables, min_support) {
  rates_.load();
  record_.load([this](ByteReader& in) { read(in); });
}

void Feedback::write(ByteWriter& out) const {
  position_bias_.write(out);
  contexts_.write(out);
  out.put(of_all_);
  out.put(of_unchosen_);
  out.put_all(leaders_);
  for (const ItemId item : newcomers_) out.put(item);
}

void Feedback::read(ByteReader& in) {
  position_bias_.read(in);
  contexts_.read(in);
  in.get(of_all_);
  in.get(of_unchosen_);
  in.get_all(leaders_);
  while (!in.done()) newcomers_.push_back(in.get<ItemId>());
}

void Feedback::apply(const Delta& delta) {
  for (const ItemId item : delta.described) note_described(item);
  const std::span<const FeedbackNote> notes = delta.feedback;
  for (std::size_t at = 0, list_end = 0, list_size = 0; at < notes.size(); ++at) {
    const FeedbackNote& note = notes[at];
    if (at == list_end) {
      while (list_end < notes.size() && is_same_list(note, notes[list_end])) ++list_end;
      list_size = std::min<std::size_t>(list_end - at, kLastPlace);
    }
    ListPlace place = note.shown;
    if (place.list_size == 0) place.list_size = static_cast<std::uint8_t>(list_size);
    // An item has no id until it is described or has its first interaction.
    if (note.item != kNoId) count(note, place, std::span(delta.contexts).subspan(note.first, note.end - note.first));
  }
}

void Feedback::note_described(ItemId item) {
  if (item < rates_.size() && !rates_[item].empty()) return;
  if (newcomers_.size() == kFeedbackNewcomers) newcomers_.pop_front();
  newcomers_.push_back(item);
}

void Feedback::count(const FeedbackNote& note, const ListPlace& place, std::span<const ContextKey> context) {
  if (note.kind == FeedbackNote::Kind::kChoice) return contexts_.count(note, context, 0);
  const bool is_click = note.kind == FeedbackNote::Kind::kClick;
  const float expected = is_click ? 0 : position_bias_.of(place);
  rates_.grow(cells_.catalog().size());
  Rates& own = rates_.edit(note.item);
  const bool is_unchosen = own.clicks[kOneWeek] == 0 && cells_.catalog().totals(note.item).users <= (is_click ? 1 : 0);
  // Use the event's own time, because the log's clock advances only with interactions. `present_at` limits it, so that
  // one bad timestamp cannot age all the counts.
  const Time now = cells_.clock().present_at(note.time);
  for (Rates* rates : {&own, &of_all_, is_unchosen ? &of_unchosen_ : nullptr}) {
    if (rates == nullptr) continue;
    rates->decay_until(now);
    if (rates->empty()) rates->first_shown = now;
    for (float& sum : is_click ? rates->clicks : rates->expected) sum += is_click ? 1 : expected;
  }
  contexts_.count(note, context, expected);
  if (!is_click) return position_bias_.count_impression(place, own.appeal(kTwelveHours));
  position_bias_.count_click(place);
  has_new_clicks_ = true;
  if (std::ranges::count(leaders_, note.item) == 0) leaders_.push_back(note.item);
  if (leaders_.size() >= 2 * kFeedbackLeaders) rank_leaders();
}

void Feedback::rank_leaders() {
  std::vector<std::pair<float, ItemId>> ranked(leaders_.size());
  std::ranges::transform(leaders_, ranked.begin(), [this](ItemId item) {
    const Rates rates = rates_of(item, of_all_.newest);
    return std::pair(rates.appeal(kTwelveHours) * (1 + rates.uncertainty()), item);
  });
  std::ranges::sort(ranked, std::greater{});
  leaders_.resize(std::min(kFeedbackLeaders, ranked.size()));
  for (std::size_t at = 0; at < leaders_.size(); ++at) leaders_[at] = ranked[at].second;
}

void Feedback::end_round(const RoundChanges& /*changes*/) {
  if (std::exchange(has_new_clicks_, false)) rank_leaders();
}

void Feedback::forget_item(ItemId item) {
  contexts_.forget_item(item);
  std::erase(newcomers_, item);
  if (item >= rates_.size() || rates_[item].empty()) return;
  rates_.edit(item) = {};
  std::erase(leaders_, item);
}

Feedback::Rates Feedback::rates_of(ItemId item, Time now) const {
  if (item >= rates_.size()) return {};
  Rates rates = rates_[item];
  if (!rates.empty()) rates.decay_until(now);
  return rates;
}

float Feedback::worth_of_exploring() const {
  return of_all_.clicks[kOneWeek] / (of_all_.clicks[kOneWeek] + kClicksOfAQuietSite);
}

float Feedback::appeal_of_the_unchosen() const { return of_unchosen_.appeal(kOneWeek); }

}  // namespace freshet
