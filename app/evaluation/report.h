#pragma once

#include "app/evaluation/feedback_findings.h"
#include "app/evaluation/findings.h"
#include "app/messages/table.h"

namespace freshet::evaluation {

struct Report {
  std::vector<std::string> logs;
  const Evaluation& evaluation;
  Findings findings;
  FeedbackFindings feedback;
};

std::string report_as_text(const Report& report);
std::string report_as_json(const Report& report);
// Returns a self-contained page without scripts.
std::string report_as_html(const Report& report);

// The functions below produce the text that the terminal report and the HTML report share.

// Returns sentences that say which part of the log was used, and how it was scored.
std::vector<std::string> describe_evaluation(const Evaluation& evaluation);
std::string heading_of(const Comparison& comparison, const Evaluation& evaluation);
// Returns a header row, a row for each contender, and a row for the baseline.
TextRows rows_of(const Comparison& comparison, const Evaluation& evaluation);
// The tables about logged lists and contexts, as far as there are any.
struct FeedbackTable {
  std::string heading;
  TextRows rows;
  std::string legend;
};
std::vector<FeedbackTable> feedback_tables_of(const Report& report);
// Returns warnings to show before the figures: that they rest on too few choices or users, or leave out many repeats.
std::vector<std::string> cautions_about(const Evaluation& evaluation);
std::vector<std::string> legend_of(const Report& report);
// Returns the winning settings as TOML, or an empty string if nothing was compared.
std::string settings_to_paste(const Report& report);

}  // namespace freshet::evaluation
