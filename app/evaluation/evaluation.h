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

// Numbers the products of a log's items from 0. An item belongs to the last product that a description names for it, or
// else is one of its own.
class Products {
 public:
  void note(const Event& description);
  // After the last `note`, for each item in the order of their numbers.
  void add_item(const std::string& item) { of_items_.push_back(products_.add(name_of(item))); }

  Id of(Id item) const { return item == kNoId ? kNoId : of_items_[item]; }
  // Also for a variant that nobody has chosen. kNoId if none of its product was.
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
  // How many events of the timeline the engine may have seen by then.
  std::size_t known = 0;
  // Its own place in the log.
  Time time = kNever;
  std::uint64_t record = 0;
  bool by_new_user = false;
  std::optional<double> rating;
  double mean_rating = 0;                    // Of the known events.
  Id given = kNoId;                          // Among the evaluation's `given_items`.
  const AttributeValues* context = nullptr;  // Of its event.
};

struct MeanRating {
  double sum = 0, count = 0;

  void add(const Event& event);
  double value() const { return sum / std::max(count, 1.0); }
};

inline bool is_purchase(const Event& event) { return event.action == Action::kInteract && event.type == "purchase"; }

// What every variant learns from and is asked, so that their answers can be compared one by one.
struct Evaluation {
  // Predicting a rating, or ranking among negatives, costs far more than an event does; these are sampled.
  static constexpr std::size_t kMostCostlyQuestions = 10'000;

  Evaluation(Timeline log, EventTypes weighted, Protocol how);
  Evaluation(const Evaluation&) = delete;

  bool makes_cell(const Event& event) const;

  Protocol protocol;
  Timeline timeline;
  EventTypes types;
  Names users, items;  // Those with an interaction, and the users who log in.
  Products products;
  std::vector<Question> choices, ratings;    // By `known`.
  std::vector<LoggedList> lists;             // Those of the judged scenario, after their first fifth.
  std::vector<std::vector<Id>> negatives;    // For each choice, if the protocol has them.
  std::vector<std::vector<Id>> given_items;  // A page's product, or a cart.
  std::uint64_t repeat_count = 0;            // Where questions are asked, whether or not the protocol counts them.
  // Of the part of the log that is used, without `item` events.
  std::uint64_t event_count = 0;
  Time first_time = kNever, last_time = kNever;
};

}  // namespace freshet::evaluation
