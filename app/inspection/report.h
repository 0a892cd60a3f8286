#pragma once

#include "app/inspection/sample.h"

namespace freshet {

// Returns what `freshet inspect` prints: how the sample reads, and the settings that would fix it, as shell flags.
std::string inspection_report(const Sample& sample, const SettingValues& given, Time now);

}  // namespace freshet
