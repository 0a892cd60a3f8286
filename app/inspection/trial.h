#pragma once

#include "app/inspection/advice.h"

namespace freshet {

// A set of suggested settings, and how a sample reads with them. To undo later suggestions, keep a copy and assign it
// back.
class Trial {
 public:
  Trial(const Sample& sample, const SettingValues& given, Time now);

  // Adds a setting, unless the user gave it or it is invalid. Call `read` afterwards to update the result.
  void suggest(const std::string& name, const std::string& value, const std::string& reason);
  void read();

  const Settings& settings() const { return settings_; }
  const DryRun& result() const { return advice.dry_run; }
  bool is_given(const std::string& name) const { return given_->contains(name); }
  std::size_t rejected(RejectCause cause) const;
  // Counts the rejected records whose user or item is missing or is not a valid id.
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
