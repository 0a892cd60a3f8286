#pragma once

#include <memory>

#include "engine/answers/outcomes.h"
#include "engine/cells/cell_store.h"

namespace freshet {

struct OwnedEvent;

// The cells: the truth from which all statistics derive. This class turns events into deltas, and calls nobody. It
// gives each event to Identity, which says whose it is, and then to Interactions, which changes the books and the
// cells. No call trims the tables; each ends when its delta is full. Any thread may make const calls while the owner
// changes nothing.
class Cells : public CellStore {
 public:
  // With `rebuilding`, it starts with the task of putting every stored event through the present settings.
  Cells(const EngineSettings& settings, Tables& tables, bool rebuilding, const ReportProgress& progress = {});
  ~Cells();

  // After each change of the scenarios. Deltas then tell of the facts of these kinds.
  void configure(const Scenarios& scenarios, const std::bitset<256>& watched_kinds);

  // Applies events in order, and returns how many.
  std::size_t apply(std::span<const Event> events, Delta& delta);
  // The known user whose cell the interaction would change; else kNoId.
  UserId user_changed_by(const Event& event);
  // The list that the interaction is a click on, if its impressions are known.
  std::optional<ClickedList> list_clicked_by(const Event& event);
  // Ends what the window has passed, and takes what that cost off `budget`. False if no more can be done within it.
  bool expire(std::size_t& budget, Delta& delta);
  // Starts the task of giving stray ratings their bound, if that has moved and at most so many users have one.
  void rebound_strays(std::size_t most_users);
  // A task spans many deltas, as the delete of a popular item does. Finish it before any other change.
  bool has_task() const { return task_ != nullptr; }
  void continue_task(Delta& delta);
  // Whether nothing waits for `expire` or `rebound_strays`.
  bool is_tidy() const;
  // Frees the number of an unused item, to which nothing may refer any longer.
  void release_item(ItemId item);

  // All that is held about the user, as events in order of time. Most deletes are held only as digests.
  std::vector<Event> events_of(const std::string& user) const;
  Outcomes outcomes(const Scenarios& scenarios, bool by_day) const;
  std::vector<std::string> currencies_without_rate() const;
  // Whichever scenario answers this user's requests for that one: in an experiment, the arm that they met first.
  const Scenario& arm_for(const Scenarios& scenarios, const Scenario& scenario, std::string_view user) const;
  // The items that the scenario has shown the user too often without a click, and that now sit out.
  std::vector<std::string> resting_items(std::string_view user, const Scenario& scenario) const;
  // Without a given context, or with an empty one, the user's last counts.
  UserTraits traits_of(std::string_view user, const AttributeValues* given_context) const;
  void find_context(std::string_view user, const AttributeValues* given, std::vector<ContextKey>& keys) const;
  ScenarioId number_of(const Scenario& scenario) const;
  // The user's newest impressions before that time, oldest first.
  void find_showings(std::string_view user, Time before, std::vector<Showing>& showings) const;
  // Adds to `differences` where what is kept differs from a recount.
  void verify(std::vector<std::string>& differences) const;

  // Since it was opened: interactions that the window had passed, and those that came late and changed a cell.
  std::uint64_t too_old() const;
  std::uint64_t late() const;
  // Since it was opened: events that were dropped for lying in the hour after their user's erasure, and impressions
  // that were too old to tell from duplicates.
  std::uint64_t just_erased() const;
  std::uint64_t too_late_to_report() const;

 private:
  struct Parts;

  Time now() const { return clock().newest() == kNever ? 0 : clock().newest(); }
  OwnedEvent resolve(const Event& event, const Lookup& lookup);
  void apply(const Event& event, const Lookup& lookup);
  void erase_item(const std::string& name, Time until);
  void describe_item(const Event& event);

  std::unique_ptr<Parts> parts_;
  Task task_;
};

}  // namespace freshet
