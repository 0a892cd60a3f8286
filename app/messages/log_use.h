#pragma once

#include <set>

#include "app/settings/settings.h"
#include "engine/events/event.h"

namespace freshet {

// Tells a log that has something for the engine from one that the settings have emptied.
class LogUse {
 public:
  explicit LogUse(const Settings& settings) : settings_(settings) {}

  void note(const Batch& records);
  // Throws FatalError, saying that nothing was `done`. Rejected records have an exit status of their own.
  void require_some(std::uint64_t records, std::uint64_t rejected, std::string_view done) const;

 private:
  const Settings& settings_;
  bool used_ = false;
  std::set<std::string> ignored_;
};

// Whether the engine takes notice of it.
bool takes_effect(const Event& event, const EventTypes& types);

}  // namespace freshet
