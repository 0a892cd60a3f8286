#pragma once

#include "engine/answers/entry_counts.h"
#include "engine/answers/outcomes.h"
#include "engine/answers/queries.h"
#include "engine/base/read_write_lock.h"
#include "engine/settings/settings.h"

namespace freshet {

class Recommender;
struct View;
class Workers;

// Answers queries about one state of an engine. The engine cannot change while a Reader lives, so keep one for a single
// request and no longer. Any number of threads may each have one. Its results own their data.
class Reader {
 public:
  Reader(ReadWriteLock::Share share, const View& view, const Recommender& recommender)
      : share_(std::move(share)), view_(view), recommender_(recommender) {}

  // These four make lists from the current state, whether or not those are published. They throw RequestError.
  List list(const ListKey& key, const ListFilter& filter = {}) const;
  Answer recommend(const Request& request) const;
  // Answers several requests for one page. A list leaves out the products of earlier lists, unless it is a list of the
  // user's own items.
  std::vector<Answer> recommend_page(std::span<const Request> requests) const;
  // Visits every list of the kind that is not empty, in order of id.
  void for_each_list(ListKind kind, const std::function<void(const List&)>& visit,
                     const std::string& scenario = "") const;
  // Visits the NCF vector of every item or of every user, in order of id. Throws UsageError if ncf.model is off.
  void for_each_vector(Axis axis,
                       const std::function<void(const std::string& id, std::span<const float>)>& visit) const;
  // Returns one prediction for each pair, in order. One call for many pairs costs less than a call for each. Pass
  // `workers` to predict in parallel, but only workers that nobody else is using.
  std::vector<Prediction> predict(std::span<const UserItem> pairs, bool with_votes = false,
                                  Workers* workers = nullptr) const;
  // The user's newest live cells, newest first.
  std::vector<HistoryEntry> history(std::string_view user, std::size_t most) const;
  std::optional<ItemInfo> item(std::string_view id) const;
  // Searches the titles by the starts of their words. See `search_titles`.
  FoundItems find_items(std::string_view words, std::size_t most) const;
  // The sorted ids of the items that a catalogue file has listed, and that no later file has left out.
  std::vector<std::string> items_from_files() const;
  // How many items have live events and are not listed only because nothing describes them.
  std::size_t undescribed_items() const;
  // All that the state holds about the user, in order of time.
  std::vector<Event> events_of(const std::string& user) const;
  // The report's totals. With `by_day`, it also reads the daily totals from the store.
  Outcomes outcomes(bool by_day) const;
  // The counts of list entries for each scenario that has explored.
  std::map<std::string, EntryCounts> exploration() const;
  const Scenarios& scenarios() const;
  // A warning for each rule of a scenario that the catalogue shows to be wrong, such as an attribute that no item has.
  std::vector<std::string> rule_warnings() const;

  std::uint64_t seq() const;
  std::uint64_t cell_count() const;
  const EngineSettings& settings() const;

  // Lets the caller yield the lock during a long query: see Interruption.
  const ReadWriteLock::Share& share() const { return share_; }

  // These two are for tests of single models and sources.
  const View& view() const { return view_; }
  const Recommender& recommender() const { return recommender_; }

 private:
  // `page` holds the items shown so far on the page. This list's items are appended to it.
  Answer answer(const Scenario& scenario, const Request& request, std::vector<ItemId>* page = nullptr) const;
  List scenario_list(const ListKey& key, const ListFilter& filter) const;

  ReadWriteLock::Share share_;
  const View& view_;
  const Recommender& recommender_;
};

}  // namespace freshet
