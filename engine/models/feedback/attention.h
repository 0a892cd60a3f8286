#pragma once

#include <array>
#include <map>

#include "engine/cells/feedback_notes.h"
#include "engine/store/bytes.h"

namespace freshet {

// How often each place of each scenario is clicked when it holds an item of usual appeal. Good items are shown in good
// places, so a place's clicks are set against the appeal of what it held, and not against its impressions. Any thread
// may make const calls while the owner changes nothing.
class Attention {
 public:
  bool is_shown(ScenarioId scenario) const { return scenarios_.contains(scenario); }
  // The clicks to be expected of one impression.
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
  // Where places are not sent, the list's length stands in: the longer it is, the less each entry gets.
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
