#include "app/evaluation/evaluation.h"

#include <algorithm>

#include "engine/base/random.h"

namespace freshet::evaluation {
namespace {

using CellKey = std::pair<Id, Id>;

// Which cells exist, as events come in time order.
class SeenCells {
 public:
  SeenCells(std::size_t users, std::size_t items)
      : user_erased_(users), item_erased_(items), arrived_(users, kAbsent) {}

  // True if the cell is new.
  bool add(Id user, Id item, std::size_t moment) {
    const bool existed = has(user, item);
    added_[{user, item}] = ++clock_;
    arrived_[user] = std::min(arrived_[user], moment);
    return !existed;
  }

  void erase(Action action, Id user, Id item) {
    if (action == Action::kDeleteCell) added_.erase({user, item});
    if (action == Action::kDeleteItem && item != kNoId) item_erased_[item] = clock_;
    if (action != Action::kDeleteUser || user == kNoId) return;
    user_erased_[user] = clock_;
    arrived_[user] = kAbsent;
  }

  bool has(Id user, Id item) const {
    const auto found = added_.find({user, item});
    return found != added_.end() && found->second > std::max(user_erased_[user], item_erased_[item]);
  }

  bool is_new(Id user, std::size_t moment) const { return arrived_[user] >= moment; }

 private:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  boost::unordered_flat_map<CellKey, std::size_t> added_;
  std::vector<std::size_t> user_erased_, item_erased_, arrived_;
  std::size_t clock_ = 0;
};

bool makes_cell(const Event& event, const EventTypes& types) {
  return event.action == Action::kInteract && (event.type == EventTypes::kDislike || types.weight(event.type) > 0);
}

struct RunningMean {
  double sum = 0, count = 0;

  void add(const Event& event) {
    if (!event.rating) return;
    sum += *event.rating / 100.0;
    ++count;
  }
  double value() const { return sum / std::max(count, 1.0); }
};

// Asks about every interaction but the first `unasked`.
void ask_in_time_order(Evaluation& evaluation, const EventTypes& types, std::size_t unasked, SeenCells& seen) {
  const std::deque<LoggedEvent>& events = evaluation.timeline.events;
  RunningMean so_far, known;
  std::size_t moment = 0, interactions = 0;
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at].event;
    if (at > 0 && !simultaneous(events[at - 1], events[at])) {
      moment = at;
      known = so_far;
    }
    const Id user = evaluation.users.find(event.user), item = evaluation.items.find(event.item);
    seen.erase(event.action, user, item);
    if (!makes_cell(event, types)) continue;
    Question question{user, item, moment, events[at].order, events[at].record, seen.is_new(user, moment)};
    if (event.rating) question.rating = *event.rating / 100.0;
    question.mean_rating = known.value();
    const bool is_choice = seen.add(user, item, moment) && event.type != EventTypes::kDislike;
    so_far.add(event);
    if (interactions++ < unasked) continue;
    if (is_choice) evaluation.choices.push_back(question);
    if (event.rating && known.count > 0) evaluation.ratings.push_back(question);
  }
}

// An even chance for each question, and the same sample every time.
void sample_questions(std::vector<Question>& questions, std::size_t most) {
  Random random{1};
  std::size_t kept = 0;
  for (std::size_t at = 0; at < questions.size(); ++at) {
    if (kept < most && random.below(questions.size() - at) < most - kept) questions[kept++] = questions[at];
  }
  questions.resize(kept);
}

// Keeps the last standing choice of each user who has another, and takes its cell out of the timeline.
void hold_out_last_choices(Evaluation& evaluation, const EventTypes& types, const SeenCells& seen) {
  std::vector<Id> held_item(evaluation.users.size(), kNoId);
  std::vector<bool> has_other(evaluation.users.size());
  std::vector<Question> held;
  for (auto choice = evaluation.choices.rbegin(); choice != evaluation.choices.rend(); ++choice) {
    if (!seen.has(choice->user, choice->item)) continue;
    if (held_item[choice->user] == kNoId) {
      held_item[choice->user] = choice->item;
      held.push_back(*choice);
    }
    if (held_item[choice->user] != choice->item) has_other[choice->user] = true;
  }
  std::erase_if(held, [&](const Question& choice) { return !has_other[choice.user]; });
  std::ranges::reverse(held);
  std::erase_if(evaluation.timeline.events, [&](const LoggedEvent& logged) {
    const Id user = evaluation.users.find(logged.event.user);
    return user != kNoId && has_other[user] && logged.event.action != Action::kDeleteUser &&
           held_item[user] == evaluation.items.find(logged.event.item);
  });

  RunningMean mean;
  for (const LoggedEvent& logged : evaluation.timeline.events) {
    if (makes_cell(logged.event, types)) mean.add(logged.event);
  }
  evaluation.ratings.clear();
  for (Question& choice : held) {
    choice.known = evaluation.timeline.events.size();
    choice.by_new_user = false;
    choice.mean_rating = mean.value();
    if (choice.rating && mean.count > 0) evaluation.ratings.push_back(choice);
  }
  evaluation.choices = std::move(held);
}

void draw_negatives(Evaluation& evaluation, const SeenCells& seen) {
  sample_questions(evaluation.choices, Evaluation::kMostCostlyQuestions);
  std::vector<Id> deck(evaluation.items.size());
  for (Id item = 0; item < deck.size(); ++item) deck[item] = item;
  Random random{2};
  for (const Question& choice : evaluation.choices) {
    std::vector<Id>& drawn = evaluation.negatives.emplace_back();
    for (std::size_t at = 0; at < deck.size() && drawn.size() < evaluation.protocol.negatives; ++at) {
      std::swap(deck[at], deck[at + random.below(deck.size() - at)]);
      if (!seen.has(choice.user, deck[at])) drawn.push_back(deck[at]);
    }
  }
}

}  // namespace

Id Names::add(const std::string& name) {
  if (const Id id = find(name); id != kNoId) return id;
  const auto id = static_cast<Id>(names_.size());
  ids_[names_.emplace_back(name)] = id;
  return id;
}

Id Names::find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? kNoId : found->second;
}

Evaluation::Evaluation(Timeline log, const EventTypes& types, const Protocol& how)
    : protocol(how), timeline(std::move(log)) {
  std::size_t interactions = 0;
  for (const LoggedEvent& logged : timeline.events) {
    if (logged.event.action == Action::kDescribeItem) continue;
    ++event_count;
    if (logged.event.time && first_time == kNever) first_time = logged.order;
    if (logged.event.time) last_time = logged.order;
    if (!makes_cell(logged.event, types)) continue;
    users.add(logged.event.user);
    items.add(logged.event.item);
    ++interactions;
  }
  SeenCells seen(users.size(), items.size());
  ask_in_time_order(*this, types, protocol.leave_one_out ? 0 : interactions / 5, seen);
  if (protocol.leave_one_out) hold_out_last_choices(*this, types, seen);
  if (protocol.negatives > 0) draw_negatives(*this, seen);
  sample_questions(ratings, kMostCostlyQuestions);
}

}  // namespace freshet::evaluation
