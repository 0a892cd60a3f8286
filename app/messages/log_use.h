#pragma once

#include <set>

#include "app/settings/settings.h"
#include "engine/events/event.h"

namespace freshet {

// Detects a log in which the settings have filtered out or ignored every event.
class LogUse {
 public:
  explicit LogUse(const Settings& settings) : settings_(settings) {}

  void note(const Batch& records);
  // Throws FatalError if no event was usable, with a message that nothing was `done` (such as "stored"). It does not
  // throw if all records were rejected, because that has its own exit status.
  void require_some(std::uint64_t records, std::uint64_t rejected, std::string_view done) const;

 private:
  const Settings& settings_;
  bool used_ = false;
  std::set<std::string> ignored_;
};

// Whether the engine would use the event. It ignores interactions whose type has a weight of 0.
bool takes_effect(const Event& event, const EventTypes& types);

}  // namespace freshet
