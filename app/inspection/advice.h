#pragma once

#include "app/inspection/sample.h"

namespace freshet {

struct Suggestion {
  std::string name;
  std::string value;
  std::string reason;
};

struct Advice {
  std::vector<Suggestion> settings;
  std::vector<std::string> notes;   // Remarks that are not problems.
  std::vector<std::string> doubts;  // Problems that no setting fixes, or that only the user can decide.
  Content content = Content::kEvents;
  DryRun dry_run;  // How the sample reads with the suggested settings.
};

// Suggests settings that would make more of the sample readable. It never changes a setting in `given`.
Advice advise(const Sample& sample, const SettingValues& given, Time now);

// Whether the dry run has any event that the engine would use. Logins count only in a file of logins.
bool gives_something(const DryRun& dry_run, const EventTypes& types);

}  // namespace freshet
