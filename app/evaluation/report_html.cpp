#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "app/evaluation/charts.h"
#include "app/evaluation/report.h"
#include "app/progress.h"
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
:root { color-scheme: light dark; --ink: #1c2430; --paper: #fff; --rule: #dde2e8; --tint: #f1f5f9; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ef; --paper: #14181f; --rule: #333c49; --tint: #1e2530; } }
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
.whisker { stroke: var(--ink); stroke-width: 1.3; }
polyline { fill: none; stroke-width: 2; stroke-linejoin: round; }
.dashed { stroke-dasharray: 5 4; }
.table { overflow-x: auto; margin-top: 1em; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .3em .7em; text-align: right; border-bottom: 1px solid var(--rule); }
th:first-child, td:first-child { text-align: left; }
.chosen { background: var(--tint); font-weight: 600; }
</style>
<h1>Freshet evaluation</h1>
)";

std::vector<Series> series_of(const Comparison& comparison) {
  constexpr std::array kColors = {"#2b7bd6", "#e08a1e", "#1f9e78", "#c8579b",
                                  "#7a62d3", "#d1493f", "#3fb4cf", "#8f9a27"};
  std::vector<Series> all;
  const auto add = [&](const Contender& contender, const char* color, bool dashed) {
    const bool ranks = comparison.task == Task::kChoices;
    all.push_back({contender.label, color, dashed, ranks ? contender.choices.all.ndcg : contender.ratings.rmse});
    for (const Period& period : contender.choices.over_time) all.back().points.push_back(period.ndcg);
  };
  for (const Contender& contender : comparison.contenders) add(contender, kColors[all.size() % kColors.size()], false);
  add(comparison.baseline, "#8b94a1", true);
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
  if (ticks.size() > 1) charts += line_chart(measure + " over time, in equal numbers of choices", series, ticks);
  return charts;
}

std::string table_of(const Comparison& comparison, const Evaluation& evaluation) {
  const TextRows rows = rows_of(comparison, evaluation);
  std::string html;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    html += row == comparison.chosen + 1 ? R"(<tr class="chosen">)" : "<tr>";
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

}  // namespace

std::string report_as_html(const Report& report) {
  std::string html(kPageStart);
  html += paragraph_of(report.logs, ", ") + paragraph_of(describe_evaluation(report.evaluation), " ");
  if (const std::string settings = settings_to_paste(report.findings); !settings.empty())
    html += fmt::format("<pre>{}</pre>\n", escape_html(settings));
  html += paragraph_of(legend_of(report), " ");
  for (const Comparison& comparison : report.findings.comparisons) {
    html += fmt::format("<h2>{}</h2>\n<div class=\"charts\">{}</div>\n<div class=\"table\"><table>\n{}</table></div>\n",
                        escape_html(heading_of(comparison, report.evaluation)),
                        charts_of(comparison, report.evaluation), table_of(comparison, report.evaluation));
  }
  return html + "</html>\n";
}

}  // namespace freshet::evaluation
