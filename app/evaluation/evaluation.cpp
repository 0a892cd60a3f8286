#include "app/evaluation/evaluation.h"

#include <algorithm>

#include "app/evaluation/questions.h"
#include "app/messages/log_use.h"
#include "engine/base/random.h"
#include "engine/cells/item.h"

namespace freshet::evaluation {
namespace {

// Keeps a uniform sample of at most `most` questions, in order. The sample is the same every time.
template <class Asked>
void sample_questions(std::vector<Asked>& questions, std::size_t most) {
  Random random{1};
  std::size_t kept = 0;
  for (std::size_t at = 0; at < questions.size(); ++at) {
    if (kept < most && random.below(questions.size() - at) < most - kept) questions[kept++] = questions[at];
  }
  questions.resize(kept);
}

// Keeps as questions only each user's last choice that has not been deleted, for users who have also chosen another
// product. Removes the user's events on that product from the timeline.
void hold_out_last_choices(Evaluation& evaluation, const Histories& seen) {
  std::vector<Id> held_product(evaluation.users.size(), kNoId);
  std::vector<bool> has_other(evaluation.users.size());
  std::vector<Question> held;
  for (auto choice = evaluation.choices.rbegin(); choice != evaluation.choices.rend(); ++choice) {
    if (!seen.has(choice->user, choice->item)) continue;
    const Id product = evaluation.products.of(choice->item);
    if (held_product[choice->user] == kNoId) {
      held_product[choice->user] = product;
      held.push_back(*choice);
    }
    if (held_product[choice->user] != product) has_other[choice->user] = true;
  }
  std::erase_if(held, [&](const Question& choice) { return !has_other[choice.user]; });
  std::ranges::reverse(held);
  std::erase_if(evaluation.timeline.events, [&](const LoggedEvent& logged) {
    const Id user = evaluation.users.find(logged.event.user);
    return user != kNoId && has_other[user] && logged.event.action != Action::kDeleteUser &&
           held_product[user] == evaluation.products.of(logged.event.item);
  });

  MeanRating mean;
  for (const LoggedEvent& logged : evaluation.timeline.events) {
    if (evaluation.makes_cell(logged.event)) mean.add(logged.event);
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

void draw_negatives(Evaluation& evaluation, const Histories& seen) {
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

void Products::note(const Event& description) {
  if (description.action != Action::kDescribeItem || !description.details ||
      !description.details->attributes.contains(std::string(kVariantOf)))
    return;
  const Item item{.description = std::make_unique<Description>()};
  item.description->update(*description.details, {});
  parents_[description.item] = item.parent();
}

std::string Products::name_of(std::string_view item) const {
  const auto found = parents_.find(item);
  return found == parents_.end() || found->second.empty() ? std::string(item) : found->second;
}

void MeanRating::add(const Event& event) {
  if (!event.rating) return;
  sum += *event.rating / 100.0;
  ++count;
}

bool Evaluation::makes_cell(const Event& event) const {
  return event.action == Action::kInteract && takes_effect(event, types);
}

Evaluation::Evaluation(Timeline log, EventTypes weighted, Protocol how)
    : protocol(std::move(how)), timeline(std::move(log)), types(std::move(weighted)) {
  std::size_t interactions = 0;
  if (protocol.joins_variants) {
    for (const Event& row : timeline.catalogue) products.note(row);
    for (const LoggedEvent& logged : timeline.events) products.note(logged.event);
  }
  for (const LoggedEvent& logged : timeline.events) {
    if (logged.event.action == Action::kDescribeItem) continue;
    ++event_count;
    if (logged.event.time && first_time == kNever) first_time = logged.order;
    if (logged.event.time) last_time = logged.order;
    if (!logged.event.alias.empty()) users.add(logged.event.user);
    if (!makes_cell(logged.event)) continue;
    users.add(logged.event.user);
    items.add(logged.event.item);
    ++interactions;
  }
  for (Id item = 0; item < items.size(); ++item) products.add_item(items[item]);
  Histories seen(*this);
  find_questions(*this, seen, protocol.leave_one_out ? 0 : interactions / 5);
  if (protocol.leave_one_out) hold_out_last_choices(*this, seen);
  if (protocol.negatives > 0) draw_negatives(*this, seen);
  sample_questions(ratings, kMostCostlyQuestions);
  if (protocol.leave_one_out) return;
  lists = find_logged_lists(timeline, protocol.judged());
  lists.erase(lists.begin(), lists.begin() + std::ssize(lists) / 5);
  sample_questions(lists, kMostCostlyQuestions);
}

}  // namespace freshet::evaluation
