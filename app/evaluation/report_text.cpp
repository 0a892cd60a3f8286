#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/evaluation/report.h"
#include "app/messages/progress.h"
#include "app/messages/table.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/timestamps.h"

namespace freshet::evaluation {
namespace {

std::string with_margin(const Estimate& estimate, bool signed_value = false) {
  std::string value = signed_value ? fmt::format("{:+.4f}", estimate.value) : fmt::format("{:.4f}", estimate.value);
  if (!estimate.interval) return value;
  const double margin = std::max(estimate.interval->high - estimate.value, estimate.value - estimate.interval->low);
  return fmt::format("{} ±{:.4f}", value, margin);
}

std::vector<std::string> row_of(const Contender& contender, Task task, const std::string& label, bool splits_users) {
  const std::string gain = contender.gain ? with_margin(*contender.gain, true) : "";
  if (task == Task::kRatings) {
    const RatingScores& scores = contender.ratings;
    return {label, with_margin(scores.rmse), gain, with_margin(scores.mae), with_commas(scores.unknown)};
  }
  const ChoiceScores& scores = contender.choices;
  const auto part = [&](const Quality& quality) {
    return splits_users && quality.choices > 0 ? with_margin(quality.ndcg) : "";
  };
  return {label,
          with_margin(scores.all.ndcg),
          gain,
          with_margin(scores.all.hit_rate),
          with_margin(scores.all.mrr),
          part(scores.new_users),
          part(scores.returning_users),
          fmt::format("{:.1f}%", 100 * scores.coverage)};
}

bool is_bare_toml_key(const std::string& name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
}

constexpr std::size_t kEnoughChoices = 100, kEnoughUsers = 10;

std::size_t users_asked(const Evaluation& evaluation) {
  std::set<Id> users;
  for (const Question& choice : evaluation.choices) users.insert(choice.user);
  return users.size();
}

bool is_too_small(const Evaluation& evaluation) {
  return evaluation.choices.size() < kEnoughChoices || users_asked(evaluation) < kEnoughUsers;
}

}  // namespace

std::vector<std::string> describe_evaluation(const Evaluation& evaluation) {
  const Timeline& timeline = evaluation.timeline;
  const std::string span =
      evaluation.first_time == kNever
          ? "in row order, as the log has no times"
          : fmt::format("from {} to {}", format_time(evaluation.first_time), format_time(evaluation.last_time));
  std::vector<std::string> lines = {fmt::format("{} by {} on {}, {}.", counted(evaluation.event_count, "event"),
                                                counted(evaluation.users.size(), "user"),
                                                counted(evaluation.items.size(), "item"), span)};
  if (timeline.left_out > 0) {
    lines.push_back(fmt::format(
        "These are the newest of the log's {} events; {}.", with_commas(evaluation.event_count + timeline.left_out),
        timeline.cut_by_memory ? "more need a higher `memory` setting" : "--last N takes more"));
  }
  if (!evaluation.protocol.leave_one_out) {
    lines.emplace_back("Each event after the first fifth was guessed before it was learned.");
  } else if (evaluation.protocol.negatives == 0) {
    lines.emplace_back("Each user's last choice was held out, and ranked among all items.");
  } else {
    lines.push_back(fmt::format("Each user's last choice was held out, and ranked among {}.",
                                counted(evaluation.protocol.negatives, "random other")));
  }
  const Protocol& protocol = evaluation.protocol;
  if (!protocol.scenario.empty()) {
    lines.push_back(fmt::format("The scenario `{}` was asked as a request would. Sought in its list: {}.",
                                protocol.scenario, words_for(protocol.target).sought));
  }
  if (protocol.repeats && protocol.target == Target::kNextChoice)
    lines.push_back(fmt::format("Repeats count as choices, and are {} of them.", with_commas(evaluation.repeat_count)));
  return lines;
}

std::string heading_of(const Comparison& comparison, const Evaluation& evaluation) {
  if (comparison.task == Task::kRatings)
    return fmt::format("Ratings: {} ({})", comparison.title, counted(evaluation.ratings.size(), "rating"));
  const std::size_t by_new_users = comparison.baseline.choices.new_users.choices;
  return fmt::format("{}: {} ({}{})", words_for(evaluation.protocol.target).heading, comparison.title,
                     counted(evaluation.choices.size(), "choice"),
                     by_new_users > 0 ? fmt::format(", {} by new users", with_commas(by_new_users)) : "");
}

TextRows rows_of(const Comparison& comparison, const Evaluation& evaluation) {
  TextRows rows = {{"", "RMSE", "gain", "MAE", "unknown"}};
  if (comparison.task == Task::kChoices) {
    rows = {{"", fmt::format("NDCG@{}", evaluation.protocol.k), "gain", "hit rate", "MRR", "NDCG, new",
             "NDCG, returning", "coverage"}};
  }
  const bool splits_users = comparison.baseline.choices.new_users.choices > 0;
  for (std::size_t at = 0; at < comparison.contenders.size(); ++at) {
    const Contender& contender = comparison.contenders[at];
    const bool marked = at == comparison.chosen && comparison.contenders.size() > 1;
    rows.push_back(row_of(contender, comparison.task, contender.label + (marked ? " *" : ""), splits_users));
  }
  rows.push_back(row_of(comparison.baseline, comparison.task, "(" + comparison.baseline.label + ")", splits_users));
  if (comparison.task == Task::kRatings) rows.back().back().clear();
  return rows;
}

std::vector<FeedbackTable> feedback_tables_of(const Report& report) {
  const FeedbackFindings& found = report.feedback;
  const Evaluation& evaluation = report.evaluation;
  std::vector<FeedbackTable> tables;
  if (!found.lists.empty()) {
    TextRows rows = {{"", "AUC", "gain"}};
    for (const FeedbackFindings::Row& row : found.lists) {
      rows.push_back({row.gain ? row.label : "(" + row.label + ")", with_margin(row.value),
                      row.gain ? with_margin(*row.gain, true) : ""});
    }
    tables.push_back({fmt::format("Logged lists: {} ({} with a click)", evaluation.protocol.judged(),
                                  counted(evaluation.lists.size(), "list")),
                      std::move(rows),
                      "AUC is how often a clicked entry is put above one that was passed over; chance gives 0.5."});
  }
  if (!found.contexts.empty()) {
    const std::string measure = found.contexts_by_lists ? "AUC" : fmt::format("NDCG@{}", evaluation.protocol.k);
    TextRows rows = {{"", measure + " without it", "it adds", "verdict"}};
    for (const FeedbackFindings::Row& row : found.contexts) {
      rows.push_back({row.label, with_margin(row.value), with_margin(row.gain.value_or(Estimate()), true),
                      std::string(verdict_on(row))});
    }
    tables.push_back({"Context: what each name adds", std::move(rows),
                      "Each name was hidden in turn, so two that say the same may both seem to add nothing."});
  }
  return tables;
}

std::vector<std::string> cautions_about(const Evaluation& evaluation) {
  std::vector<std::string> cautions;
  if (is_too_small(evaluation)) {
    cautions.push_back(fmt::format(
        "This log is too small to judge settings by: the figures rest on {} by {}. Give one with at least {} "
        "choices by {} users.",
        counted(evaluation.choices.size(), "choice"), counted(users_asked(evaluation), "user"), kEnoughChoices,
        kEnoughUsers));
  }
  const Protocol& protocol = evaluation.protocol;
  const std::uint64_t all = evaluation.repeat_count + evaluation.choices.size();
  if (protocol.target == Target::kNextChoice && !protocol.repeats && !protocol.leave_one_out &&
      10 * evaluation.repeat_count >= all) {
    cautions.push_back(fmt::format(
        "{}% of this log's choices are repeats, which these lists hide and these figures leave out. To see what "
        "showing them gains, give --compare scenarios.{}.seen=hide,allow.",
        100 * evaluation.repeat_count / all, protocol.judged()));
  }
  return cautions;
}

std::vector<std::string> legend_of(const Report& report) {
  std::vector<std::string> lines = {
      "± is a 95% interval over users. Gain is over the row that shows none, on the same choices or ratings."};
  if (!settings_to_paste(report).empty())
    lines.emplace_back("* is the choice: that row, unless another's gain is greater than its ±.");
  for (const Comparison& comparison : report.findings.comparisons) {
    const Estimate gain = comparison.baseline.gain.value_or(Estimate());
    if (!comparison.incumbent_in_force || comparison.chosen != comparison.incumbent || !gain.interval ||
        gain.interval->low <= 0)
      continue;
    lines.push_back(fmt::format("The obvious rule, {}, beat your settings beyond chance.", comparison.baseline.label));
    break;
  }
  return lines;
}

std::string settings_to_paste(const Report& report) {
  const Findings& findings = report.findings;
  if (std::ranges::all_of(findings.comparisons, [](const Comparison& each) { return each.contenders.size() == 1; }))
    return "";
  std::string toml = findings.changed_names.empty()
                         ? "# Nothing beat the settings in force beyond chance.\n"
                         : "# The settings to use: as a --config file, or each with --set.\n";
  if (!std::ranges::all_of(findings.comparisons, &Comparison::incumbent_in_force))
    toml =
        "# The best of these rows. Your own settings are not among them, and may be better: add them to --compare.\n";
  if (is_too_small(report.evaluation)) toml = "# The log is too small to judge by: do not rely on these.\n";
  for (const auto& [name, value] : findings.chosen) {
    toml += fmt::format("{} = {}{}\n", is_bare_toml_key(name) ? name : json_string(name), json_string(value),
                        findings.changed_names.contains(name) ? "  # changed" : "");
  }
  return toml;
}

std::string report_as_text(const Report& report) {
  std::string text;
  for (const std::string& caution : cautions_about(report.evaluation)) text += fmt::format("CAUTION: {}\n\n", caution);
  text += fmt::format("{}\n", fmt::join(describe_evaluation(report.evaluation), "\n"));
  for (const Comparison& comparison : report.findings.comparisons)
    text += fmt::format("\n{}\n{}", heading_of(comparison, report.evaluation),
                        format_table(rows_of(comparison, report.evaluation)));
  for (const FeedbackTable& table : feedback_tables_of(report))
    text += fmt::format("\n{}\n{}{}\n", table.heading, format_table(table.rows), table.legend);
  text += fmt::format("\n{}\n", fmt::join(legend_of(report), "\n"));
  const std::string settings = settings_to_paste(report);
  return settings.empty() ? text : text + "\n" + settings;
}

}  // namespace freshet::evaluation
