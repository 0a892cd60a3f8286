#pragma once

#include "app/evaluation/evaluation.h"

namespace freshet::evaluation {

// What each user has done, as the events of a timeline come, through deletes, returns and logins. It knows no window,
// so that all settings get the same questions. The variants of a product count as one item. For one thread at a time.
class Histories {
 public:
  // A pause this long ends a visit.
  static constexpr Time kPause = 30 * kMinute;

  // What an event was to its user.
  struct Step {
    Id user = kNoId, item = kNoId;
    Id alias = kNoId;  // Whose history the user has just taken over.
    bool makes_cell = false;
    bool is_new = false;     // A choice of an item that the user did not have.
    bool is_repeat = false;  // A choice of one that they had: neither a duplicate, nor a cart after its view.
    bool is_duplicate = false;
    std::optional<std::size_t> bought_at;  // The place in the timeline of their last purchase of it before this.
  };

  explicit Histories(const Evaluation& evaluation)
      : evaluation_(evaluation), cells_(evaluation.users.size()), item_erased_(evaluation.items.size()) {}

  std::size_t position() const { return position_; }
  // Takes in the timeline's next event.
  Step advance();
  bool has(Id user, Id item) const;
  // The user's items that were bought, or else chosen, most often; of equals, the newest first.
  std::vector<Id> favourites(Id user, bool by_purchases, std::size_t most) const;

 private:
  struct Cell {
    std::size_t last = 0, bought_at = 0;  // Places in the timeline.
    std::uint32_t events = 0, choices = 0, purchases = 0;
    Id item = kNoId;  // The variant of its newest event.
  };

  bool stands(const Cell& cell) const { return cell.events > 0 && cell.last >= item_erased_[cell.item]; }
  void interact(std::size_t at, Step& step);
  void take_back_purchase(Id user, Id item);
  void hand_over(Id alias, Id user);

  const Evaluation& evaluation_;
  std::vector<boost::unordered_flat_map<Id, Cell>> cells_;  // By user and product.
  std::vector<std::size_t> item_erased_;
  std::size_t position_ = 0;
};

}  // namespace freshet::evaluation
