#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "app/evaluation/timeline.h"
#include "engine/event_types.h"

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
  double mean_rating = 0;  // Of the known events.
};

struct Protocol {
  bool leave_one_out = false;
  std::size_t negatives = 0;  // With leave-one-out: rank among this many other items; 0: among all.
  std::size_t epochs = 0;     // With leave-one-out: more NCF passes before the questions.
  std::size_t k = 10;         // How much of a list counts.
};

// What every variant learns from and is asked, so that their answers can be compared one by one.
struct Evaluation {
  // Predicting a rating, or ranking among negatives, costs far more than an event does; these are sampled.
  static constexpr std::size_t kMostCostlyQuestions = 10'000;

  // `types` tells which events show interest.
  Evaluation(Timeline log, const EventTypes& types, const Protocol& how);
  Evaluation(const Evaluation&) = delete;

  Protocol protocol;
  Timeline timeline;
  Names users, items;                      // Those with an interaction.
  std::vector<Question> choices, ratings;  // By `known`.
  std::vector<std::vector<Id>> negatives;  // For each choice, if the protocol has them.
  // Of the part of the log that is used, without `item` events.
  std::uint64_t event_count = 0;
  Time first_time = kNever, last_time = kNever;
};

}  // namespace freshet::evaluation
