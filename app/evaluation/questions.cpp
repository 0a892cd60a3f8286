#include "app/evaluation/questions.h"

#include <algorithm>
#include <utility>

#include "engine/base/random.h"

namespace freshet::evaluation {
namespace {

// In this class, a "moment" is the timeline index of the first event in a group of simultaneous events.
class QuestionFinder {
 public:
  explicit QuestionFinder(Evaluation& evaluation) : evaluation_(evaluation), visitors_(evaluation.users.size()) {}

  void walk(Histories& histories, std::size_t unasked) {
    const std::deque<LoggedEvent>& events = evaluation_.timeline.events;
    MeanRating so_far, known;
    for (std::size_t at = 0, moment = 0, interactions = 0; at < events.size(); ++at) {
      const Event& event = events[at].event;
      if (at > 0 && !simultaneous(events[at - 1], events[at])) {
        moment = at;
        known = so_far;
      }
      const Histories::Step step = histories.advance();
      if (step.user == kNoId) continue;
      Visitor& visitor = visitors_[step.user];
      if (step.alias != kNoId) visitor.take_over(std::exchange(visitors_[step.alias], {}));
      if (event.action == Action::kDeleteUser) visitor = {};
      if (!step.makes_cell) continue;
      visitor.turn_to(step.item, moment, events[at].order);
      so_far.add(event);
      if (interactions++ < unasked) continue;

      Question question{step.user, step.item, moment, events[at].order, events[at].record, visitor.arrived >= moment};
      if (event.rating) question.rating = *event.rating / 100.0;
      question.context = event.context.get();
      question.mean_rating = known.value();
      if (event.rating && known.count > 0) evaluation_.ratings.push_back(question);
      if (step.is_repeat) ++evaluation_.repeat_count;
      consider(question, event, step, visitor);
    }
    ask_about_orders();
    std::ranges::stable_sort(evaluation_.choices, {}, &Question::known);
  }

 private:
  struct Visitor {
    // These three are moments.
    std::size_t arrived = SIZE_MAX, visit_began = 0, last_seen = 0;
    Time time = kNever;
    Id item = kNoId, item_before = kNoId;  // The newest item, and the newest item of an earlier moment.

    void turn_to(Id next, std::size_t moment, Time now) {
      if (last_seen != moment) item_before = item;
      if (now == kNever || time < earlier_by(Histories::kPause, now)) visit_began = moment;
      arrived = std::min(arrived, moment);
      last_seen = moment;
      time = now;
      item = next;
    }

    void take_over(const Visitor& alias) {
      const std::size_t first = std::min(arrived, alias.arrived);
      if (alias.item != kNoId && alias.last_seen >= last_seen) *this = alias;
      arrived = first;
    }
  };

  void consider(Question question, const Event& event, const Histories::Step& step, const Visitor& visitor) {
    const bool is_choice = step.is_new || (step.is_repeat && evaluation_.protocol.repeats);
    bool is_asked = false;
    switch (evaluation_.protocol.target) {
      case Target::kNextChoice: is_asked = is_choice; break;
      case Target::kRevisit: is_asked = step.is_repeat; break;
      case Target::kNextItem:
        is_asked = is_choice && visitor.item_before != kNoId &&
                   evaluation_.products.of(visitor.item_before) != evaluation_.products.of(step.item);
        if (is_asked) question.given = add_given({visitor.item_before});
        break;
      // Ask at the start of the visit, because by the time of a purchase the cart has revealed the item.
      case Target::kRepurchase:
        is_asked = is_purchase(event) && step.bought_at && *step.bought_at < visitor.visit_began;
        question.known = visitor.visit_began;
        break;
      case Target::kNextEvent:
        is_asked = is_counted(event, step);
        question.known = visitor.visit_began;
        break;
      case Target::kRestOfOrder:
        if (is_purchase(event)) add_to_order(question, event);
    }
    if (is_asked) evaluation_.choices.push_back(question);
  }

  bool is_counted(const Event& event, const Histories::Step& step) const {
    const std::vector<std::string>& types = evaluation_.protocol.types;
    if (types.empty()) return step.is_new || step.is_repeat;
    const auto counts = [&types](std::string_view type) { return std::ranges::count(types, type) > 0; };
    return !step.is_duplicate &&
           (counts(event.type) || (event.rating ? counts("rating") : event.type.empty() && counts("untyped")));
  }

  Id add_given(std::vector<Id> items) {
    evaluation_.given_items.push_back(std::move(items));
    return static_cast<Id>(evaluation_.given_items.size() - 1);
  }

  void add_to_order(const Question& line, const Event& event) {
    if (event.order.empty() && !event.time) return;
    orders_[{line.user, event.order, event.order.empty() ? line.time : kNever}].push_back(line);
  }

  // The half of an order that serves as the cart is drawn at random, because order lines often come sorted by item.
  void ask_about_orders() {
    Random random{3};
    for (; !orders_.empty(); orders_.erase(orders_.begin())) {
      std::vector<Question>& lines = orders_.begin()->second;
      Question question = lines.front();
      std::vector<Id> items(lines.size());
      std::ranges::transform(lines, items.begin(), &Question::item);
      const auto product_of = [this](Id item) { return evaluation_.products.of(item); };
      std::ranges::stable_sort(items, {}, product_of);
      const auto is_same_product = [&](Id left, Id right) { return product_of(left) == product_of(right); };
      items.erase(std::unique(items.begin(), items.end(), is_same_product), items.end());
      if (items.size() < 2) continue;
      for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[random.below(left)]);
      const auto rest = items.begin() + items.size() / 2;
      question.given = add_given({items.begin(), rest});
      for (const Id item : std::span(rest, items.end())) {
        question.item = item;
        evaluation_.choices.push_back(question);
      }
    }
  }

  Evaluation& evaluation_;
  std::vector<Visitor> visitors_;
  std::map<std::tuple<Id, std::string_view, Time>, std::vector<Question>> orders_;
};

}  // namespace

void find_questions(Evaluation& evaluation, Histories& histories, std::size_t unasked) {
  QuestionFinder(evaluation).walk(histories, unasked);
}

}  // namespace freshet::evaluation
