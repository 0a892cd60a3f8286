#pragma once

#include <deque>

#include "engine/events/event.h"

namespace freshet {

// Finds a user whose list is worth watching, and keeps that user's last few choices back from the stream, to be sent
// one by one after it. To that end the stream runs some events behind the log. For one thread at a time.
class FeaturedUser {
 public:
  static constexpr std::size_t kChoices = 5, kTailEvents = 5000;

  // Takes the log's next event. Both add to `due` what is to be sent now.
  void pass(Event event, std::deque<Event>& due);
  // At the log's end. Of the users with enough choices in its tail, picks the one with the shortest history, since a
  // choice moves that list most. Gives the name, which is empty if nobody chose anything.
  std::string pick(std::deque<Event>& due);
  // The next run of kept events that are about one item; empty when none is left.
  std::vector<Event> next_choice();

 private:
  std::uint32_t& activity_of(const std::string& user);
  std::string best_of_tail();

  std::deque<Event> tail_;
  std::vector<std::uint32_t> activity_ = std::vector<std::uint32_t>(1 << 20);  // By hash; a clash does no harm.
  std::deque<std::vector<Event>> kept_;
};

}  // namespace freshet
