#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "app/evaluation/charts.h"
#include "app/evaluation/report.h"
#include "app/messages/progress.h"
#include "connectors/formats/timestamps.h"

namespace freshet::evaluation {
namespace {

constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Freshet evaluation</title>
<style>
:root { color-scheme: light dark; --ink: #1c2430; --paper: #fff; --rule: #dde2e8; --tint: #f1f5f9; --plain: #cfd8e3; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e3e8ef; --paper: #14181f; --rule: #333c49; --tint: #1e2530; --plain: #3d4858; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1120px;
       margin: 2em auto; padding: 0 1em; }
h1 { margin-bottom: 0; }
h2 { font-size: 1.15em; margin-top: 2em; padding-top: 1em; border-top: 1px solid var(--rule); }
p { overflow-wrap: anywhere; }
pre { background: var(--tint); padding: 1em; border-radius: 6px; overflow-x: auto; }
.charts { display: flex; flex-wrap: wrap; gap: 1em 3em; }
figure { margin: 0; flex: 1 1 400px; max-width: 540px; }
figcaption { font-weight: 600; margin-bottom: .4em; }
text { font-size: 12px; fill: var(--ink); }
.grid { stroke: var(--rule); }
.label { display: flex; justify-content: space-between; gap: 1em; margin-top: .4em; font-size: 13px; }
bdi { overflow-wrap: anywhere; }
.track { position: relative; height: 14px; background: var(--tint); }
.bar, .whisker { position: absolute; box-sizing: border-box; }
.bar { height: 100%; }
.whisker { top: 3px; height: 8px; border: solid var(--ink); border-width: 0 1px;
           background: linear-gradient(var(--ink), var(--ink)) center / 100% 1px no-repeat; }
.axis { border-top: 1px solid var(--rule); }
.legend { display: flex; flex-wrap: wrap; gap: .1em 1.4em; margin: .3em 0; padding: 0; font-size: 13px; }
.legend li { display: flex; align-items: center; gap: .5em; }
.legend i { flex: none; width: 24px; }
.caution { padding: .8em 1em; border-left: 5px solid #e08a1e; background: #e08a1e26; font-weight: 600; }
dl { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: .3em 1.2em; }
dt { font-weight: 600; }
dd { margin: 0; }
polyline { fill: none; stroke-width: 2; stroke-linejoin: round; }
.dashed { stroke-dasharray: 5 4; }
.table { overflow-x: auto; margin-top: 1em; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .3em .7em; text-align: right; border-bottom: 1px solid var(--rule); }
th:first-child, td:first-child { min-width: 10em; text-align: left; white-space: normal; }
.chosen { background: var(--tint); font-weight: 600; }
</style>
<h1>Freshet evaluation</h1>
)";

constexpr std::array kSeriesColors = {"#2b7bd6", "#e08a1e", "#1f9e78", "#c8579b",
                                      "#7a62d3", "#d1493f", "#3fb4cf", "#8f9a27"};

// Only a few colours can be told apart, so they go to the incumbent, the chosen row and the best of the others.
std::vector<Series> series_of(const Comparison& comparison) {
  const bool ranks = comparison.task == Task::kChoices;
  std::vector<Series> all;
  const auto add = [&](const Contender& contender, const std::string& label, const char* color, bool dashed) {
    all.push_back({label, color, dashed, ranks ? contender.choices.all.ndcg : contender.ratings.rmse});
    for (const Period& period : contender.choices.over_time) all.back().points.push_back(period.ndcg);
  };
  for (const Contender& contender : comparison.contenders) add(contender, contender.label, "", false);
  std::vector<std::size_t> colored(all.size());
  std::iota(colored.begin(), colored.end(), 0);
  std::ranges::stable_sort(colored, {}, [&](std::size_t at) {
    return std::pair(at != comparison.incumbent && at != comparison.chosen, (ranks ? -1 : 1) * all[at].overall.value);
  });
  colored.resize(std::min(colored.size(), kSeriesColors.size()));
  std::ranges::sort(colored);
  for (std::size_t at = 0; at < colored.size(); ++at) all[colored[at]].color = kSeriesColors[at];
  add(comparison.baseline, "(" + comparison.baseline.label + ")", "#8b94a1", true);
  return all;
}

std::string charts_of(const Comparison& comparison, const Evaluation& evaluation) {
  const std::vector<Series> series = series_of(comparison);
  if (comparison.task == Task::kRatings) return bar_chart("RMSE (lower is better)", series);
  const std::string measure = fmt::format("NDCG@{}", evaluation.protocol.k);
  std::string charts = bar_chart(measure + " (higher is better)", series);
  const bool spans_weeks =
      evaluation.first_time != kNever && evaluation.last_time / kDay - evaluation.first_time / kDay > 14;
  std::vector<std::string> ticks;
  for (const Period& period : comparison.baseline.choices.over_time) {
    ticks.push_back(period.time == kNever ? "record " + with_commas(period.record + 1)
                                          : format_time(period.time).substr(0, spans_weeks ? 10 : 19));
  }
  const std::string some = comparison.contenders.size() > kSeriesColors.size() ? ", for the rows with a colour" : "";
  if (ticks.size() > 1) charts += line_chart(measure + " over time, in equal numbers of choices" + some, series, ticks);
  return charts;
}

std::string table_of(const TextRows& rows, std::size_t chosen_row = SIZE_MAX) {
  std::string html;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    html += row == chosen_row ? R"(<tr class="chosen">)" : "<tr>";
    for (std::size_t column = 0; column < rows[row].size(); ++column) {
      if (std::all_of(rows.begin() + 1, rows.end(), [column](const auto& each) { return each[column].empty(); }))
        continue;
      html += fmt::format("<{0}>{1}</{0}>", row == 0 ? "th" : "td", escape_html(rows[row][column]));
    }
    html += "</tr>\n";
  }
  return html;
}

std::string paragraph_of(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("<p>{}</p>\n", escape_html(fmt::format("{}", fmt::join(parts, separator))));
}

std::string glossary_of(const Report& report) {
  std::string html;
  const auto explain = [&html](std::string_view term, std::string_view meaning) {
    html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", term, escape_html(meaning));
  };
  const auto has = [&report](Task task) {
    return std::ranges::count(report.findings.comparisons, task, &Comparison::task) > 0;
  };
  const Protocol& protocol = report.evaluation.protocol;
  if (has(Task::kChoices)) {
    explain("choice", fmt::format("One item that was sought in a list: {}.", words_for(protocol.target).sought));
    explain(
        fmt::format("NDCG@{}", protocol.k),
        fmt::format("How high that item stood, on average: 1 for first place, 0.63 for second, 0.5 for third and so "
                    "on, and 0 if it was not among the first {}.",
                    protocol.k));
    explain("hit rate", fmt::format("The share of choices that were among the first {}.", protocol.k));
    explain("MRR", "The mean of 1 / place, or 0. It rewards first places more than NDCG does.");
    if (!protocol.leave_one_out)
      explain("new, returning", "Choices at a user's first moment, when nothing is known of them; and all others.");
    explain("coverage", "The share of the log's items that stood in some list.");
  }
  if (has(Task::kRatings)) {
    explain("RMSE, MAE", "How far off predicted ratings were: the root of the mean squared error, and the mean error.");
    explain("unknown", "Ratings without a prediction. They are scored as the mean rating so far.");
  }
  explain("gain",
          "How much better a row did than the one that shows none, in NDCG or RMSE. Trust it if it exceeds its ±.");
  explain("± and whiskers", "A 95% interval: how far the figure might move with other users like these.");
  explain("(in brackets)", "The obvious rule, which needs no model. A row should beat it.");
  return fmt::format("<h2 id=\"measures\">What the measures mean</h2>\n<dl>\n{}</dl>\n", html);
}

}  // namespace

std::string report_as_html(const Report& report) {
  std::string html(kPageStart);
  for (const std::string& caution : cautions_about(report.evaluation))
    html += fmt::format("<p class=\"caution\">{}</p>\n", escape_html(caution));
  html += paragraph_of(report.logs, ", ") + paragraph_of(describe_evaluation(report.evaluation), " ");
  if (const std::string settings = settings_to_paste(report); !settings.empty())
    html += fmt::format("<pre>{}</pre>\n", escape_html(settings));
  html += paragraph_of(legend_of(report), " ");
  html += "<p><a href=\"#measures\">What the measures mean</a></p>\n";
  for (const Comparison& comparison : report.findings.comparisons) {
    html +=
        fmt::format("<h2>{}</h2>\n<div class=\"charts\">{}</div>\n<div class=\"table\"><table>\n{}</table></div>\n",
                    escape_html(heading_of(comparison, report.evaluation)), charts_of(comparison, report.evaluation),
                    table_of(rows_of(comparison, report.evaluation), comparison.chosen + 1));
  }
  for (const FeedbackTable& table : feedback_tables_of(report)) {
    html += fmt::format("<h2>{}</h2>\n<div class=\"table\"><table>\n{}</table></div>\n<p>{}</p>\n",
                        escape_html(table.heading), table_of(table.rows), escape_html(table.legend));
  }
  return html + glossary_of(report) + "</html>\n";
}

}  // namespace freshet::evaluation
