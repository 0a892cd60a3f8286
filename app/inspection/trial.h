#pragma once

#include "app/inspection/advice.h"

namespace freshet {

// Suggested settings, and how a sample reads with them. A copy is a state to go back to.
class Trial {
 public:
  Trial(const Sample& sample, const SettingValues& given, Time now);

  // Passes over a setting that the user gave, and one that cannot be spelled. `read` then shows the result.
  void suggest(const std::string& name, const std::string& value, const std::string& reason);
  void read();

  const Settings& settings() const { return settings_; }
  const DryRun& result() const { return advice.mended; }
  bool is_given(const std::string& name) const { return given_->contains(name); }
  std::size_t rejected(RejectCause cause) const;
  // Rejected records whose user or item was not found, or is no id.
  std::size_t without_ids() const;

  Advice advice;

 private:
  const Sample* sample_;
  const SettingValues* given_;
  SettingValues values_;
  Time now_;
  Settings settings_;
};

}  // namespace freshet
