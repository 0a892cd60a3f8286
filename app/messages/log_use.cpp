#include "app/messages/log_use.h"

#include <fmt/format.h>

#include "app/messages/progress.h"
#include "engine/base/errors.h"

namespace freshet {

bool takes_effect(const Event& event, const EventTypes& types) {
  return event.action != Action::kInteract || event.type == EventTypes::kDislike || types.weight(event.type) > 0;
}

void LogUse::note(const Batch& records) {
  if (used_) return;
  for (const Event& event : records.events) {
    used_ = used_ || takes_effect(event, settings_.engine.types);
    if (!used_) ignored_.insert("weights." + event.type + "=0");
  }
}

void LogUse::require_some(std::uint64_t records, std::uint64_t rejected, std::string_view done) const {
  if (used_ || records == rejected) return;
  std::vector<std::string> causes(ignored_.begin(), ignored_.end());
  if (!settings_.input.filter.empty()) causes.emplace_back("input.filter");
  if (causes.empty()) causes.emplace_back("the types that are ignored, as an impression without a scenario is");
  throw FatalError(
      fmt::format("of {}, none was used, so nothing was {}. Check {}; `freshet inspect` shows how the log is read",
                  counted(records, "record"), done, fmt::join(causes, " and ")));
}

}  // namespace freshet
