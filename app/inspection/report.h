#pragma once

#include "app/inspection/sample.h"

namespace freshet {

// What `freshet inspect` prints: how the sample reads, and the settings that would mend it, as flags for a shell.
std::string inspection_report(const Sample& sample, const SettingValues& given, Time now);

}  // namespace freshet
