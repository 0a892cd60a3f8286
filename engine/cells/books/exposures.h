#pragma once

#include <functional>
#include <vector>

#include "engine/cells/feedback_notes.h"
#include "engine/cells/identity/owner.h"
#include "engine/store/bytes.h"

namespace freshet {

// An impression or a click.
struct Exposure {
  Time time = 0;
  std::string_view item;
  ScenarioId scenario = kNoScenario;
  Source source = kOwnSource;
  bool is_inferred = false;  // A click that named no scenario. It has that of its impression, if there is one.
  bool is_counted = false;
  std::uint8_t place = 0;  // From 1 to kLastPlace; 0 if it is not known. A click has its impression's.
};

// One user's impressions, or their clicks, by time and then arrival. Items go by name, so that none of them stays in
// the catalogue for an impression's sake.
class Exposures {
 public:
  // Only a robot has so many.
  static constexpr std::size_t kMost = 20'000;

  std::size_t size() const { return entries_.size(); }
  Exposure operator[](std::size_t at) const;  // Its item lasts until the next `add` or `erase_if`.
  std::size_t count_until(Time time) const;
  std::size_t count_before(Time time) const { return time == kNever ? 0 : count_until(time - 1); }

  void add(const Exposure& exposure);
  void revise(std::size_t at, const Exposure& click);
  void erase_if(const std::function<bool(const Exposure&)>& test);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t heap_size() const { return heap_bytes(entries_) + heap_bytes(names_); }

  // Earlier ones were dropped, so a duplicate of one cannot be told.
  Time forgotten_until = kNever;

 private:
  struct Entry {
    Time time;
    Source source;
    std::uint32_t name_at;
    ScenarioId scenario;
    std::uint8_t name_last;  // Its size, less one.
    std::uint8_t is_inferred : 1, is_counted : 1, place : 6;
  };

  std::vector<Entry> entries_;
  std::vector<char> names_;
};

}  // namespace freshet
