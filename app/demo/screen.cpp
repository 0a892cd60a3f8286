#include "app/demo/screen.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "app/messages/progress.h"
#include "app/messages/table.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kShownEntries = 5;

void put_on_screen(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw FatalError("could not write all of the output");
}

std::string describe_action(const Event& event, const std::string& title) {
  if (event.rating) return fmt::format("gives {} a rating of {}", title, *event.rating / 100.0);
  return event.type.empty() ? "chooses " + title : fmt::format("chooses {} ({})", title, event.type);
}

}  // namespace

DemoScreen::DemoScreen() : on_terminal_(isatty(STDOUT_FILENO) != 0) {}

void DemoScreen::learn_title(const Event& event) {
  if (event.details && event.details->title) titles_[event.item] = *event.details->title;
}

std::string DemoScreen::title_of(const std::string& item) const {
  const auto found = titles_.find(item);
  return found == titles_.end() || found->second.empty() ? item : found->second;
}

void DemoScreen::say(const std::string& text) {
  put_on_screen((std::exchange(rate_visible_, false) ? "\r\033[K" : "") + text + "\n");
}

void DemoScreen::show_rate(const ServiceStatus& status, double seconds) {
  if (seconds - rate_shown_at_ < (on_terminal_ ? 0.2 : 2)) return;
  rate_shown_at_ = seconds;
  const std::string line = fmt::format("{:>10} events in {:>9} events/s {:>11} lists out", with_commas(status.records),
                                       with_commas(static_cast<std::uint64_t>(status.records / seconds)),
                                       with_commas(status.published_lists));
  put_on_screen(on_terminal_ ? "\r\033[K" + line : line + "\n");
  rate_visible_ = on_terminal_;
}

void DemoScreen::show_choice(const Event& event, const WatchedList& before, const WatchedList& after,
                             std::optional<double> delay_seconds) {
  const std::string action = printable(event.user + " " + describe_action(event, title_of(event.item)));
  if (!delay_seconds) return say(fmt::format("\n{}. No new list has come for it.", action));
  TextRows rows = {{"#", "item", "", "why"}};
  const auto earlier = std::span(before.entries).first(std::min(before.entries.size(), kShownEntries));
  for (const WatchedList::Entry& entry : after.entries) {
    if (rows.size() > kShownEntries) break;
    const bool is_new = !earlier.empty() && std::ranges::count(earlier, entry.item, &WatchedList::Entry::item) == 0;
    std::string why = entry.reason;
    std::ranges::replace(why, '_', ' ');
    if (!entry.because.empty()) why += ": " + title_of(entry.because);
    rows.push_back({std::to_string(rows.size()), title_of(entry.item), is_new ? "+" : "", why});
  }
  std::string table = format_table(rows);
  table.pop_back();
  say(fmt::format("\n{}. {:.0f} ms later, the output topic has:\n{}", action, 1000 * *delay_seconds, table));
}

}  // namespace freshet
