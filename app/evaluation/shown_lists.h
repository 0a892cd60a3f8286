#pragma once

#include "app/evaluation/evaluation.h"
#include "connectors/common/sink.h"

namespace freshet::evaluation {

using Rank = std::uint16_t;
inline constexpr Rank kMissed = UINT16_MAX;

// Holds what a consumer of the output would show: each user's last list, or else the trending list. Not thread-safe.
class ShownLists final : public Sink {
 public:
  explicit ShownLists(const Evaluation& evaluation)
      : evaluation_(evaluation), by_user_(evaluation.users.size()), ever_shown_(evaluation.items.size()) {}

  // Returns an upper bound on the memory of one ShownLists.
  static std::size_t bytes_for(const Evaluation& evaluation);

  void show(const List& list);
  // Uses the answer to a request as the user's list.
  void show_to(Id user, const List& list) { fill(by_user_[user], list.entries); }
  // Returns the rank of the chosen product, from 0, or kMissed. Tied entries all get the worst rank among them.
  Rank judge(const Question& choice);
  // Distinct items in the lists that were judged.
  std::size_t items_shown() const;

  bool needs_json() const override { return false; }
  void write(std::span<const OutputRecord> records) override;
  void flush() override {}

 private:
  struct Slot {
    Id item = kNoId, product = kNoId;
    Rank rank = kMissed;
  };

  void fill(std::vector<Slot>& slots, const std::vector<ListEntry>& entries) const;

  const Evaluation& evaluation_;
  std::vector<std::vector<Slot>> by_user_;
  std::vector<Slot> trending_;
  std::vector<bool> ever_shown_;
};

}  // namespace freshet::evaluation
