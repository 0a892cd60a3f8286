#pragma once

#include "engine/cells/books/books.h"
#include "engine/cells/expiry.h"

namespace freshet {

// Applies a user's events to the books and to the cells, once their owner is known. A cell's purchases are the lines of
// the ledger that have been neither returned in full nor deleted.
class Interactions {
 public:
  Interactions(const EngineSettings& settings, CellStore& cells, SourcedFactsTable& sourced, Books& books,
               Profiles& profiles, Expiry& expiry)
      : keeps_books_(!settings.trains_ranker_only),
        cells_(cells),
        sourced_(sourced),
        books_(books),
        profiles_(profiles),
        expiry_(expiry) {}

  // Sets whether deltas report which users had an impression.
  void note_impressions(bool notes) { notes_impressions_ = notes; }

  // Applies an interaction, the delete of a cell, a return, an impression, or a user's attributes.
  void apply(const OwnedEvent& owned);
  // Returns the user whose cell the interaction would change, or kNoId if it would change none or the user has no id.
  UserId user_changed_by(const OwnedEvent& owned);
  // Returns the time of the last delete of this cell or of its item. It may return kNever instead of a time before
  // `relevant_from`.
  Time deleted_until(const NameDigest& user, const std::string& item, ItemId number, Time relevant_from = kNever);
  void hand_over(const Handover& handover);
  // Erases all of the user's events up to that time.
  void erase(const NameDigest& user, Time until);
  // Drops one user's events on an item, as part of a `delete_item`.
  void drop_from_cell(UserId user, ItemId item, Time until);
  // Updates the user's cells after their ledger has changed.
  void sync_purchases(std::string_view user, const PurchaseChanges& changes) {
    sync_purchases({cells_.digest(user), user}, changes);
  }

  // These count interactions since the state was opened: those already outside the window, and those that came late and
  // changed a cell.
  std::uint64_t too_old() const { return too_old_; }
  std::uint64_t late() const { return late_; }

 private:
  // Returns the facts in an interaction, with any purchase last. There are none if its type is ignored.
  std::span<Fact> facts_stated_by(const OwnedEvent& owned);
  // The user's events before this time have expired or been erased.
  Time live_from(const NameDigest& user) { return std::max(cells_.horizon(), cells_.entry_of(user).erased_until); }
  ItemId number_of(const std::string& item, ItemId known = kNoId) const;
  ItemId intern_item(const std::string& item, ItemId known = kNoId);
  UserId acting_user(const Owner& owner);

  void interact(const OwnedEvent& owned);
  void note_exposure(const OwnedEvent& owned);
  void note_profile(const OwnedEvent& owned);
  void note_feedback(FeedbackNote::Kind kind, const OwnedEvent& owned, const ListPlace& place = {});
  void delete_cell(const OwnedEvent& owned);
  bool add_facts(const OwnedEvent& owned, std::span<Fact> stated);
  bool record_order(const OwnedEvent& owned);
  bool sync_purchases(const Owner& owner, const PurchaseChanges& changes, Time just_recorded = kNever);
  bool add_purchase(const Owner& owner, const PurchaseChanges::Added& line);
  bool recompute_cell(const Owner& owner, const std::string& item, Time just_recorded = kNever);

  bool needs_source_tracking(const OwnedEvent& owned, std::span<const Fact> stated);
  void begin_source_tracking(const Owner& owner, const std::string& item);
  void add_sourced(const Owner& owner, const std::string& item, const Fact& fact);
  void end_source_tracking_if_unneeded(const Owner& owner, const std::string& item);
  std::vector<std::string> items_to_hand_over(const Handover& handover);

  const bool keeps_books_;
  CellStore& cells_;
  SourcedFactsTable& sourced_;
  Books& books_;
  Profiles& profiles_;
  Expiry& expiry_;
  bool notes_impressions_ = false;
  std::uint64_t too_old_ = 0, late_ = 0;
  Facts stated_;
};

}  // namespace freshet
