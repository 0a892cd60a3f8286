#pragma once

#include <deque>

#include "engine/events/event.h"

namespace freshet {

// Finds a user whose list is worth watching, and holds back that user's last few choices, so that the demo can send
// them one by one at the end. For this, the stream runs kTailEvents behind the log. Not thread-safe.
class FeaturedUser {
 public:
  static constexpr std::size_t kChoices = 5, kTailEvents = 5000;

  // Takes the log's next event, and appends to `due` the events that can be sent now.
  void pass(Event event, std::deque<Event>& due);
  // Call this at the log's end. Among the users with enough choices in the log's tail, it picks the one with the
  // shortest history, whose list a choice changes most. It appends the rest of the tail to `due`, and returns the
  // user's name, or an empty string if nobody chose anything.
  std::string pick(std::deque<Event>& due);
  // Returns the next held-back events that are about one item, or nothing when none are left.
  std::vector<Event> next_choice();

 private:
  std::uint32_t& activity_of(const std::string& user);
  std::string best_of_tail();

  std::deque<Event> tail_;
  // Event counts by hash of the user. Collisions are harmless.
  std::vector<std::uint32_t> activity_ = std::vector<std::uint32_t>(1 << 20);
  std::deque<std::vector<Event>> kept_;
};

}  // namespace freshet
