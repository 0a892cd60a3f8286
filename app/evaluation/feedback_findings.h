#pragma once

#include "app/evaluation/comparison.h"

namespace freshet::evaluation {

// What the log's impressions and contexts tell. Either part is empty if the log lacks them.
struct FeedbackFindings {
  struct Row {
    std::string label;
    Estimate value;
    std::optional<Estimate> gain;
  };

  // The AUC of each variant on the logged lists, with its gain over the last row, which is the obvious rule.
  std::vector<Row> lists;
  // For each name of a context or of a user's attribute: the figure without it, and what it adds to that.
  std::vector<Row> contexts;
  bool contexts_by_lists = false;  // The figure is that AUC, and not the NDCG of next choices.
};

// Each variant changes some of the settings in `base`.
void judge_logged_lists(Evaluator& evaluator, const SettingValues& base, const std::vector<SettingValues>& variants,
                        FeedbackFindings& findings);
// Makes a pass without each of the commonest names.
void judge_contexts(Evaluator& evaluator, const SettingValues& base, FeedbackFindings& findings);

// Whether it `helps` or `hurts` beyond chance, or else `unclear`.
std::string_view verdict_on(const FeedbackFindings::Row& context);

}  // namespace freshet::evaluation
