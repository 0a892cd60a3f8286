#pragma once

#include <string>

#include "app/evaluation/statistics.h"

namespace freshet::evaluation {

// Charts for embedding in a page whose style sheet defines their classes. All labels are escaped here.

struct Series {
  std::string label;
  std::string color;  // If empty, the series gets a grey bar and no line.
  bool dashed = false;
  Estimate overall;
  std::vector<double> points;
};

// A bar from zero for each series, with a whisker for its interval. It is HTML, in which a long label wraps.
std::string bar_chart(const std::string& title, const std::vector<Series>& series);
// A line for each series, as SVG, and a legend. There is one tick label for each point, and a few of them are shown.
std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       const std::vector<std::string>& ticks);

std::string escape_html(std::string_view text);

}  // namespace freshet::evaluation
