#pragma once

#include "app/evaluation/evaluation.h"

namespace freshet::evaluation {

// Replays a timeline and tracks what each user has done, allowing for deletes, returns and logins. It ignores `window`,
// so that all settings get the same questions. The variants of a product count as one item. Not thread-safe.
class Histories {
 public:
  // A pause this long ends a visit.
  static constexpr Time kPause = 30 * kMinute;

  // What one event meant for its user's history.
  struct Step {
    Id user = kNoId, item = kNoId;
    Id alias = kNoId;  // The alias whose history the user has just taken over, if any.
    bool makes_cell = false;
    bool is_new = false;  // The user chose an item that was not in their history.
    // The user chose an item again. Duplicates and follow-ups, such as a cart after a view, do not count.
    bool is_repeat = false;
    bool is_duplicate = false;
    std::optional<std::size_t> bought_at;  // The timeline index of the user's previous purchase of the item.
  };

  explicit Histories(const Evaluation& evaluation)
      : evaluation_(evaluation), cells_(evaluation.users.size()), item_erased_(evaluation.items.size()) {}

  std::size_t position() const { return position_; }
  // Applies the timeline's next event.
  Step advance();
  bool has(Id user, Id item) const;
  // Returns the items that the user has bought most often, or chosen most often unless `by_purchases`. Ties go to the
  // newest.
  std::vector<Id> favourites(Id user, bool by_purchases, std::size_t most) const;

 private:
  struct Cell {
    std::size_t last = 0, bought_at = 0;  // Indexes into the timeline.
    std::uint32_t events = 0, choices = 0, purchases = 0;
    Id item = kNoId;  // The variant that the newest event named.
  };

  bool is_live(const Cell& cell) const { return cell.events > 0 && cell.last >= item_erased_[cell.item]; }
  void interact(std::size_t at, Step& step);
  void take_back_purchase(Id user, Id item);
  void hand_over(Id alias, Id user);

  const Evaluation& evaluation_;
  std::vector<boost::unordered_flat_map<Id, Cell>> cells_;  // By user and product.
  std::vector<std::size_t> item_erased_;
  std::size_t position_ = 0;
};

}  // namespace freshet::evaluation
