#pragma once

#include <memory>

#include "engine/answers/outcomes.h"
#include "engine/cells/cell_store.h"

namespace freshet {

struct OwnedEvent;

// The cells are the primary data from which all statistics derive. This class applies events to them, and reports the
// changes in deltas; it never calls the models. It passes each event to Identity, which decides whose it is, and then
// to Interactions, which updates the books and the cells. No call trims the tables, so each one stops when its delta is
// full. Any thread may call the const methods while the owner thread is not writing.
class Cells : public CellStore {
 public:
  // If `rebuilding`, it starts with a task that recounts every stored event under the current settings.
  Cells(const EngineSettings& settings, Tables& tables, bool rebuilding, const ReportProgress& progress = {});
  ~Cells();

  // Call it after each change of the scenarios. Deltas then report changes to the facts of the watched kinds.
  void configure(const Scenarios& scenarios, const std::bitset<256>& watched_kinds);

  // Applies events in order, until the delta is full or an event starts a task. Returns how many it applied.
  std::size_t apply(std::span<const Event> events, Delta& delta);
  // Returns the user whose cell the interaction would change, or kNoId if it would change none or the user is new.
  UserId user_changed_by(const Event& event);
  // Returns the list that the interaction is a click on, if that list's impressions are known.
  std::optional<ClickedList> list_clicked_by(const Event& event);
  // A quick test, which every event passes for which `list_clicked_by` finds a list.
  static bool may_click_a_list(const Event& event) { return !event.scenario.empty() || event.type == "click"; }
  // Expires what has left the window, and subtracts the work from `budget`. Returns true if it stopped only because the
  // delta is full.
  bool expire(std::size_t& budget, Delta& delta);
  // Starts a task that clamps outlier ratings, if their bounds have moved and at most `most_users` users have any.
  void reclamp_outliers(std::size_t most_users);
  // A task is a change that spans many deltas, such as deleting a popular item. Finish it before any other change.
  bool has_task() const { return task_ != nullptr; }
  void continue_task(Delta& delta);
  // True if `expire` and `reclamp_outliers` have nothing to do.
  bool is_tidy() const;
  // Frees the id of an unused item. Nothing may refer to the id any longer.
  void release_item(ItemId item);

  // Exports all that is held about the user, as events in order of time. Most deletes are missing, since only a digest
  // of their item is held.
  std::vector<Event> events_of(const std::string& user) const;
  Outcomes outcomes(const Scenarios& scenarios, bool by_day) const;
  std::vector<std::string> currencies_without_rate() const;
  // Returns the scenario that answers this user's requests for `scenario`. In an experiment, that is the first arm that
  // the user was exposed to, or else the arm that their name hashes to.
  const Scenario& arm_for(const Scenarios& scenarios, const Scenario& scenario, std::string_view user) const;
  // The items that are paused for the user, because the scenario has shown them too often without a click.
  std::vector<std::string> resting_items(std::string_view user, const Scenario& scenario) const;
  // If the given context is null or empty, the user's last context is used.
  UserTraits traits_of(std::string_view user, const AttributeValues* given_context) const;
  void find_context(std::string_view user, const AttributeValues* given, std::vector<ContextKey>& keys) const;
  ScenarioId number_of(const Scenario& scenario) const;
  // The user's newest impressions before that time, oldest first.
  void find_showings(std::string_view user, Time before, std::vector<Showing>& showings) const;
  // Adds a message to `differences` wherever the stored data differs from a recount.
  void verify(std::vector<std::string>& differences) const;

  // These count interactions since the state was opened: those already outside the window, and those that came late and
  // changed a cell.
  std::uint64_t too_old() const;
  std::uint64_t late() const;
  // These also count since the state was opened: events that were dropped for lying in the hour after their user's
  // erasure, and impressions that were too old to be told from duplicates.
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
