#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/events/event.h"
#include "engine/settings/settings.h"

namespace freshet::testing {

struct PlainCell {
  double value = 0;
  bool rated = false;
  Time time = 0;
};

struct PlainNeighbor {
  std::string id;
  double score = 0;
  std::uint32_t support = 0;
};
using PlainLists = std::map<std::string, std::vector<PlainNeighbor>>;

// What a log means, worked out from all of its events in the slowest and plainest way. It shares no code with the
// engine, and knows nothing of dislikes.
class PlainModel {
 public:
  PlainModel(const EngineSettings& settings, const std::vector<Event>& events);

  std::map<std::string, std::map<std::string, PlainCell>> cells;  // By user, then item.
  bool eligible(const std::string& item) const;
  // Every candidate of every id, best first.
  PlainLists neighbors(ListKind kind) const;

  // Empty if `lists` holds the k best of every id and nothing else. Near-equal scores may stand in either order.
  std::string difference(ListKind kind, const PlainLists& lists) const;

  // How the recommendations and the trending list differ from what must be: a list for each user who has an item left
  // to choose and for nobody else, only items that may be listed, and a trending list unless nothing is eligible.
  std::vector<std::string> recommendation_faults(const PlainLists& recommendations, const PlainLists& trending) const;

 private:
  void bound_strays();
  bool is_kept_out(const std::string& item) const;
  EngineSettings settings_;
  std::map<std::string, bool> available_;
  std::set<std::string> described_;  // Within the window, and not deleted since.
  std::set<std::string> withdrawn_;
};

// The last record of each key, as a consumer of the compacted topic holds them.
class LastLists : public ListSink {
 public:
  void publish(std::span<const List> published) override;

  std::map<ListKind, PlainLists> lists;
  std::map<std::string, PlainLists> scenarios;
  std::string transcript;  // Every record, as JSON Lines.
};

// Ratings, views, purchases, deletes of every kind and changes of availability, with times in any order and many ties.
std::vector<Event> random_events(std::uint64_t seed, std::size_t count, std::size_t users, std::size_t items);

}  // namespace freshet::testing
