#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

namespace freshet {

// Holds an enum value that can change only by the listed transitions. A lifecycle can then be read in one place, and an
// illegal step throws instead of going unnoticed. It supports up to 8 states. Not thread-safe.
template <class State>
class StateMachine {
 public:
  struct Transitions {
    State from;
    std::initializer_list<State> to;
  };

  StateMachine(State first, std::initializer_list<Transitions> allowed) : state_(first) {
    for (const Transitions& transitions : allowed) {
      for (const State next : transitions.to) allowed_ |= bit(transitions.from, next);
    }
  }

  State get() const { return state_; }
  bool is(State state) const { return state_ == state; }

  void move_to(State next) {
    if ((allowed_ & bit(state_, next)) == 0) {
      throw std::logic_error("a bug: no transition from state " + std::to_string(static_cast<int>(state_)) + " to " +
                             std::to_string(static_cast<int>(next)));
    }
    state_ = next;
  }

 private:
  static std::uint64_t bit(State from, State to) {
    return std::uint64_t{1} << (8 * static_cast<unsigned>(from) + static_cast<unsigned>(to));
  }

  State state_;
  std::uint64_t allowed_ = 0;
};

}  // namespace freshet
