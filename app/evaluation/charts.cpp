#include "app/evaluation/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace freshet::evaluation {
namespace {

constexpr double kChartWidth = 520;

// From zero to a round number, in round steps.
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

std::string svg_figure(const std::string& title, double height, const std::string& shapes) {
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg role="img" aria-label="{0}" viewBox="0 0 {1} {2}">{3}</svg></figure>)",
      escape_html(title), kChartWidth, height, shapes);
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
  constexpr double kLeft = 12, kSpan = kChartWidth - 36, kRow = 38;
  double greatest = 0;
  for (const Series& each : series)
    greatest = std::max(greatest, each.overall.interval ? each.overall.interval->high : each.overall.value);
  const Scale scale(greatest);
  const auto x = [&](double value) { return kLeft + kSpan * scale.share(value); };
  const double bottom = kRow * static_cast<double>(series.size()) + 4;
  std::string shapes;
  for (int tick = 0; tick <= scale.steps; ++tick) {
    const double value = tick * scale.step;
    shapes += svg_line("grid", x(value), 0, x(value), bottom);
    shapes += svg_text(x(value), bottom + 16, "middle", fmt::format("{:.4g}", value));
  }
  double top = 0;
  for (const Series& each : series) {
    shapes += svg_text(kLeft + 4, top + 14, "start", fmt::format("{}: {:.4f}", each.label, each.overall.value));
    shapes += fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="14" rx="2" fill="{}"/>)", kLeft, top + 19,
                          x(each.overall.value) - kLeft, each.color);
    if (const std::optional<Interval>& interval = each.overall.interval) {
      shapes += svg_line("whisker", x(interval->low), top + 26, x(interval->high), top + 26);
      for (const double end : {interval->low, interval->high})
        shapes += svg_line("whisker", x(end), top + 22, x(end), top + 30);
    }
    top += kRow;
  }
  return svg_figure(title, bottom + 22, shapes);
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
  for (const Series& each : series) {
    std::string points;
    for (std::size_t at = 0; at <= last; ++at) points += fmt::format("{:.1f},{:.1f} ", x(at), y(each.points[at]));
    shapes += fmt::format(R"(<polyline class="{}" stroke="{}" points="{}"><title>{}</title></polyline>)",
                          each.dashed ? "dashed" : "solid", each.color, points, escape_html(each.label));
  }
  return svg_figure(title, kBottom + 24, shapes);
}

}  // namespace freshet::evaluation
