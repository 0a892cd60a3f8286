#pragma once

#include <array>
#include <map>

#include "engine/cells/feedback_notes.h"
#include "engine/store/bytes.h"

namespace freshet {

// Estimates position bias: how often each place in each scenario's list is clicked when it holds an average item. The
// manual calls this attention. Good items are shown in good places, so a place's clicks are divided by the total appeal
// of the items that it held, not by its impressions. Any thread may make const calls while the owner changes nothing.
class PositionBias {
 public:
  bool is_shown(ScenarioId scenario) const { return scenarios_.contains(scenario); }
  bool any_is_shown() const { return !scenarios_.empty(); }
  // Returns the expected clicks for one impression in this place.
  float of(const ListPlace& place) const;

  void count_impression(const ListPlace& place, float appeal);
  void count_click(const ListPlace& place);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t resident_bytes() const { return scenarios_.size() * sizeof(Places); }

 private:
  struct Sums {
    double clicks = 0, appeal = 0;
  };
  // If impressions come without positions, they are grouped by the list's length instead, since a longer list gives
  // each entry less attention.
  struct Places {
    Sums all;
    std::array<Sums, 2 * (kLastPlace + 1)> slots;
  };

  static std::size_t slot_of(const ListPlace& place) {
    return place.place > 0 ? place.place : kLastPlace + 1 + place.list_size;
  }

  std::map<ScenarioId, Places> scenarios_;
};

}  // namespace freshet
