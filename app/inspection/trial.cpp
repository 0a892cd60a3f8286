#include "app/inspection/trial.h"

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet {

Trial::Trial(const Sample& sample, const SettingValues& given, Time now)
    : sample_(&sample), given_(&given), values_(given), now_(now), settings_(Settings::from(given)) {
  read();
}

void Trial::read() { advice.dry_run = sample_->read(settings_, now_, advice.content); }

void Trial::suggest(const std::string& name, const std::string& value, const std::string& reason) {
  if (is_given(name) || name.find('=') != std::string::npos || excerpt(name + value, 2000) != name + value) return;
  SettingValues values = values_;
  values[name] = value;
  try {
    settings_ = Settings::from(values);
  } catch (const UsageError&) {
    // The input's names can be anything, and some cannot be put in a setting.
    return;
  }
  values_ = std::move(values);
  std::erase_if(advice.settings, [&name](const Suggestion& each) { return each.name == name; });
  advice.settings.push_back({name, value, reason});
}

std::size_t Trial::rejected(RejectCause cause) const {
  return std::ranges::count_if(result().rejections, [cause](const auto& each) { return each.second.cause == cause; });
}

std::size_t Trial::without_ids() const {
  return rejected(RejectCause::kMissingField) + rejected(RejectCause::kBadId) + rejected(RejectCause::kMalformed);
}

}  // namespace freshet
