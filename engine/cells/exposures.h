#pragma once

#include <vector>

#include "engine/answers/outcomes.h"
#include "engine/store/bytes.h"

namespace freshet {

// Scenarios are numbered by each state as events name them.
using ScenarioId = std::uint16_t;
inline constexpr ScenarioId kNoScenario = 0;

// What lists have lately shown one user, and what the user clicked in them. Items go by name, so that an impression
// keeps none in the catalogue.
class Exposures {
 public:
  struct Exposure {
    Time time = 0;
    std::string_view item;
    ScenarioId scenario = kNoScenario;
    bool is_click = false;

    bool operator==(const Exposure&) const = default;
  };
  // The user's part in an arm of an experiment.
  struct Share {
    Money revenue = 0;
    std::uint32_t experiment = 0, scenario = 0;
    std::int32_t clicks = 0, purchases = 0;
  };

  std::size_t size() const { return entries_.size(); }
  Exposure operator[](std::size_t at) const;  // Oldest first.
  std::size_t count_until(Time time) const;
  // Whether it is there, or too old to tell.
  bool has(const Exposure& exposure) const;
  void add(const Exposure& exposure);
  void drop_oldest(std::size_t count);

  std::vector<Share> shares;
  Time expiry_check = kNever;  // The time under which the expiry queue has this record.

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return entries_.empty() && shares.empty(); }
  std::size_t heap_size() const { return heap_bytes(entries_) + heap_bytes(names_) + heap_bytes(shares); }

 private:
  struct Entry {
    Time time;
    std::uint32_t name_at;
    ScenarioId scenario;
    std::uint8_t name_last;  // Its size, less one.
    bool is_click;
  };

  std::vector<Entry> entries_;
  std::vector<char> names_;
  Time forgotten_until_ = kNever;  // For lack of room.
};

}  // namespace freshet
