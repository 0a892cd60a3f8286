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
  bool is_inferred = false;  // Set for a click that named no scenario. It takes that of its impression, if any.
  bool is_counted = false;
  // The position in the list, from 1 to kLastPlace, or 0 if unknown. A click has that of its impression.
  std::uint8_t place = 0;
};

// One user's impressions, or their clicks, sorted by time and then by arrival. Items are held by name and not by id, so
// that an impression does not keep an item in the catalogue.
class Exposures {
 public:
  // Only a bot reaches this limit.
  static constexpr std::size_t kMost = 20'000;

  std::size_t size() const { return entries_.size(); }
  Exposure operator[](std::size_t at) const;  // The result's `item` is valid until the next `add` or `erase_if`.
  std::size_t count_until(Time time) const;
  std::size_t count_before(Time time) const { return time == kNever ? 0 : count_until(time - 1); }

  void add(const Exposure& exposure);
  void revise(std::size_t at, const Exposure& click);
  void erase_if(const std::function<bool(const Exposure&)>& test);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  std::size_t heap_size() const { return heap_bytes(entries_) + heap_bytes(names_); }

  // Exposures before this time have been dropped, so their duplicates can no longer be recognised.
  Time forgotten_until = kNever;

 private:
  struct Entry {
    Time time;
    Source source;
    std::uint32_t name_at;
    ScenarioId scenario;
    std::uint8_t name_last;  // The length of the name minus one, so that 256 fits.
    std::uint8_t is_inferred : 1, is_counted : 1, place : 6;
  };

  std::vector<Entry> entries_;
  std::vector<char> names_;
};

}  // namespace freshet
