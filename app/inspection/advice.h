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
  std::vector<std::string> notes;   // What is worth knowing.
  std::vector<std::string> doubts;  // What no setting mends, or only the user can decide.
  Content content = Content::kEvents;
  DryRun mended;  // With the settings.
};

// The settings that would make more of the sample readable. It changes none of the `given` ones.
Advice advise(const Sample& sample, const SettingValues& given, Time now);

// Whether any event of the dry run is more than ignored.
bool gives_something(const DryRun& dry_run, const EventTypes& types);

}  // namespace freshet
