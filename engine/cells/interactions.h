#pragma once

#include "engine/cells/books/books.h"
#include "engine/cells/expiry.h"

namespace freshet {

// Applies the events of users, once their owner is known: to the books, and to the cells. A cell's purchases are those
// lines of the ledger that stand, and that no delete covers.
class Interactions {
 public:
  Interactions(const EngineSettings& settings, CellStore& cells, SourcedFactsTable& sourced, Books& books,
               Profiles& profiles, Expiry& expiry)
      : keeps_books_(!settings.learns_only),
        cells_(cells),
        sourced_(sourced),
        books_(books),
        profiles_(profiles),
        expiry_(expiry) {}

  // Without it, deltas do not tell who had an impression.
  void note_impressions(bool notes) { notes_impressions_ = notes; }

  // An interaction, a delete of a cell, a return, an impression or a user's attributes.
  void apply(const OwnedEvent& owned);
  // The user whose cell the interaction would change, if they have a number.
  UserId user_changed_by(const OwnedEvent& owned);
  // The last delete that covers the user's cell or its item. It may give kNever for a time before `relevant_from`.
  Time deleted_until(const NameDigest& user, const std::string& item, ItemId number, Time relevant_from = kNever);
  void hand_over(const Handover& handover);
  // Takes back all of the user's events up to that time.
  void erase(const NameDigest& user, Time until);
  // For a `delete_item`.
  void drop_from_cell(UserId user, ItemId item, Time until);
  // Makes the cells follow the ledger.
  void follow(std::string_view user, const PurchaseChanges& changes) { follow({cells_.digest(user), user}, changes); }

  // Since it was opened: interactions that the window had passed, and those that came late and changed a cell.
  std::uint64_t too_old() const { return too_old_; }
  std::uint64_t late() const { return late_; }

 private:
  // The facts that an interaction states, a purchase last; none if its type is ignored.
  std::span<Fact> facts_stated_by(const OwnedEvent& owned);
  // Events before it are gone for good.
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
  bool state_order(const OwnedEvent& owned);
  bool follow(const Owner& owner, const PurchaseChanges& changes, Time just_stated = kNever);
  bool add_purchase(const Owner& owner, const PurchaseChanges::Added& line);
  bool restate(const Owner& owner, const std::string& item, Time just_stated = kNever);

  bool needs_sources(const OwnedEvent& owned, std::span<const Fact> stated);
  void begin_sources(const Owner& owner, const std::string& item);
  void add_sourced(const Owner& owner, const std::string& item, const Fact& fact);
  void end_sources_if_plain(const Owner& owner, const std::string& item);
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
