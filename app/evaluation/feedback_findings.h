#pragma once

#include "app/evaluation/comparison.h"

namespace freshet::evaluation {

// Results from the log's impressions and contexts. Each part is empty if the log has no such data.
struct FeedbackFindings {
  struct Row {
    std::string label;
    Estimate value;
    std::optional<Estimate> gain;
  };

  // The AUC of each variant on the logged lists, with its gain over the baseline, which is the last row.
  std::vector<Row> lists;
  // One row per context name or user attribute: the score with that name hidden, and the gain from showing it.
  std::vector<Row> contexts;
  // If true, that score is the AUC on the logged lists instead of the NDCG of next choices.
  bool contexts_by_lists = false;
};

// Each variant changes some of the settings in `base`.
void judge_logged_lists(Evaluator& evaluator, const SettingValues& base, const std::vector<SettingValues>& variants,
                        FeedbackFindings& findings);
// Measures what each of the most common context names adds, by running a pass with that name hidden.
void judge_contexts(Evaluator& evaluator, const SettingValues& base, FeedbackFindings& findings);

// Returns "helps" or "hurts" if the gain is significant, and otherwise "unclear".
std::string_view verdict_on(const FeedbackFindings::Row& context);

}  // namespace freshet::evaluation
