#include "app/evaluation/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace freshet::evaluation {
namespace {

constexpr double kChartWidth = 440;

// An axis from zero to a round number, in round steps.
struct Scale {
  explicit Scale(double greatest) {
    const double rough = std::max(greatest, 0.001) / 5, power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    steps = std::max(1, static_cast<int>(std::ceil(greatest / step)));
  }
  double share(double value) const { return value / (step * steps); }

  double step = 1;
  int steps = 1;
};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escape_html(text));
}

std::string svg_line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

std::string figure_of(const std::string& title, const std::string& content) {
  return fmt::format("<figure><figcaption>{}</figcaption>\n{}</figure>\n", escape_html(title), content);
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string bar_chart(const std::string& title, const std::vector<Series>& series) {
  double greatest = 0;
  for (const Series& each : series)
    greatest = std::max(greatest, each.overall.interval ? each.overall.interval->high : each.overall.value);
  const Scale scale(greatest);
  const auto percent = [&scale](double value) { return 100 * scale.share(value); };
  std::string html;
  for (const Series& each : series) {
    html += fmt::format(R"(<div class="label"><bdi>{}</bdi><b>{:.4f}</b></div>)", escape_html(each.label),
                        each.overall.value);
    html += fmt::format(R"(<div class="track"><span class="bar" style="width:{:.2f}%;background:{}"></span>)",
                        percent(each.overall.value), each.color.empty() ? "var(--plain)" : each.color);
    if (const std::optional<Interval>& interval = each.overall.interval) {
      html += fmt::format(R"(<span class="whisker" style="left:{:.2f}%;width:{:.2f}%"></span>)", percent(interval->low),
                          percent(interval->high - interval->low));
    }
    html += "</div>\n";
  }
  html += fmt::format(R"(<div class="label axis"><span>0</span><span>{:.4g}</span></div>)", scale.step * scale.steps);
  return figure_of(title, html);
}

std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       const std::vector<std::string>& ticks) {
  constexpr double kLeft = 44, kSpan = kChartWidth - kLeft - 8, kTop = 8, kBottom = 232;
  double greatest = 0;
  for (const Series& each : series) greatest = std::max(greatest, std::ranges::max(each.points));
  const Scale scale(greatest);
  const std::size_t last = ticks.size() - 1;
  const auto x = [&](std::size_t at) { return kLeft + kSpan * static_cast<double>(at) / static_cast<double>(last); };
  const auto y = [&](double value) { return kBottom - (kBottom - kTop) * scale.share(value); };
  std::string shapes;
  for (int tick = 0; tick <= scale.steps; ++tick) {
    const double value = tick * scale.step;
    shapes += svg_line("grid", kLeft, y(value), kLeft + kSpan, y(value));
    shapes += svg_text(kLeft - 6, y(value) + 4, "end", fmt::format("{:.4g}", value));
  }
  shapes += svg_text(x(0), kBottom + 18, "start", ticks.front()) + svg_text(x(last), kBottom + 18, "end", ticks.back());
  if (last >= 4) shapes += svg_text(x(last / 2), kBottom + 18, "middle", ticks[last / 2]);
  std::string legend;
  for (const Series& each : series) {
    if (each.color.empty()) continue;
    legend += fmt::format(R"(<li><i style="border-top:3px {} {}"></i><bdi>{}</bdi></li>)",
                          each.dashed ? "dashed" : "solid", each.color, escape_html(each.label));
    std::string points;
    for (std::size_t at = 0; at <= last; ++at) points += fmt::format("{:.1f},{:.1f} ", x(at), y(each.points[at]));
    shapes += fmt::format(R"(<polyline class="{}" stroke="{}" points="{}"><title>{}</title></polyline>)",
                          each.dashed ? "dashed" : "solid", each.color, points, escape_html(each.label));
  }
  return figure_of(
      title, fmt::format(R"(<svg role="img" aria-label="{}" viewBox="0 0 {} {}">{}</svg><ul class="legend">{}</ul>)",
                         escape_html(title), kChartWidth, kBottom + 24, shapes, legend));
}

}  // namespace freshet::evaluation
