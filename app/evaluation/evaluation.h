#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "app/evaluation/logged_lists.h"
#include "app/evaluation/protocol.h"
#include "app/evaluation/timeline.h"
#include "engine/events/event_types.h"

namespace freshet::evaluation {

// Numbers the ids of a log from 0. Once it is filled, any thread may read it.
class Names {
 public:
  Id add(const std::string& name);
  Id find(std::string_view name) const;  // kNoId if unknown.
  const std::string& operator[](Id id) const { return names_[id]; }
  std::size_t size() const { return names_.size(); }

 private:
  std::deque<std::string> names_;
  boost::unordered_flat_map<std::string_view, Id> ids_;
};

// Groups a log's items into products, numbered from 0. An item belongs to the product named by its last `variant_of`,
// or else is a product of its own.
class Products {
 public:
  void note(const Event& description);
  // Call this for each item in the order of their numbers, after the last `note`.
  void add_item(const std::string& item) { of_items_.push_back(products_.add(name_of(item))); }

  Id of(Id item) const { return item == kNoId ? kNoId : of_items_[item]; }
  // Also works for a variant that nobody has chosen. Returns kNoId if no variant of its product was chosen.
  Id of(std::string_view item) const { return products_.find(name_of(item)); }

 private:
  std::string name_of(std::string_view item) const;

  std::map<std::string, std::string, std::less<>> parents_;
  Names products_;
  std::vector<Id> of_items_;
};

// A choice or a rating that the engine must guess.
struct Question {
  Id user = 0;
  Id item = 0;
  // How many events of the timeline the engine may see before it answers.
  std::size_t known = 0;
  // Where the question's own event is in the log.
  Time time = kNever;
  std::uint64_t record = 0;
  bool by_new_user = false;
  std::optional<double> rating;
  double mean_rating = 0;                    // The mean rating among the known events.
  Id given = kNoId;                          // An index into Evaluation::given_items, or kNoId.
  const AttributeValues* context = nullptr;  // The context of the question's event.
};

struct MeanRating {
  double sum = 0, count = 0;

  void add(const Event& event);
  double value() const { return sum / std::max(count, 1.0); }
};

inline bool is_purchase(const Event& event) { return event.action == Action::kInteract && event.type == "purchase"; }

// The events and the questions of an evaluation. All variants get the same ones, so that their answers can be compared
// in pairs.
struct Evaluation {
  // Predicting a rating or ranking among negatives costs far more than an event, so such questions are sampled.
  static constexpr std::size_t kMostCostlyQuestions = 10'000;

  Evaluation(Timeline log, EventTypes weighted, Protocol how);
  Evaluation(const Evaluation&) = delete;

  bool makes_cell(const Event& event) const;

  Protocol protocol;
  Timeline timeline;
  EventTypes types;
  Names users, items;  // The users and items that have an interaction, plus users who log in.
  Products products;
  std::vector<Question> choices, ratings;    // Sorted by `known`.
  std::vector<LoggedList> lists;             // The judged scenario's logged lists, except for the first fifth.
  std::vector<std::vector<Id>> negatives;    // One set per choice, if the protocol uses negatives.
  std::vector<std::vector<Id>> given_items;  // The items that a request names: a page's product, or a cart.
  // Repeat choices in the scored part of the log, whether or not the protocol counts them.
  std::uint64_t repeat_count = 0;
  // These describe the part of the log that is used. They leave out `item` events.
  std::uint64_t event_count = 0;
  Time first_time = kNever, last_time = kNever;
};

}  // namespace freshet::evaluation
