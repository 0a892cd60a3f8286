#include "app/demo/demo_client.h"

#include <fmt/format.h>

#include <cmath>
#include <future>

#include "app/messages/progress.h"
#include "connectors/common/clock.h"
#include "connectors/kafka/event_producer.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

// These are in seconds from the start. The rest of the minute is left for the last checkpoint.
constexpr double kLogDeadline = 36, kReadDeadline = 44, kDemoDeadline = 50;
constexpr double kChoiceSpacing = 1;
constexpr std::size_t kRowsAtOnce = 4000, kMostWaitingClicks = 100;
// The output's partitions are as small as the input's, so sending also waits for the output's reader.
constexpr std::uint64_t kMostUnreadLists = 10'000;

}  // namespace

DemoClient::DemoClient(DemoPlan plan, const KafkaAccess& access, const Settings& settings,
                       const std::vector<Event>& catalogue, const KafkaService& service)
    : plan_(std::move(plan)),
      access_(access),
      service_(service),
      publishes_recommendations_(settings.engine.publishes(ListKind::kRecommendations)),
      feeder_(access, settings.input),
      output_(access) {
  for (const Event& item : catalogue) screen_.learn_title(item);
}

void DemoClient::run(std::stop_token stop) {
  stop_ = std::move(stop);
  screen_.say(fmt::format("Broker     {0}, in this process\nWatch it   kcat -C -b {0} -t {1} -o end", access_.brokers,
                          access_.settings.output));
  screen_.say(fmt::format(R"(Join in    echo '{{"user":"you","item":"ITEM"}}' | kcat -P -b {} -t {})", access_.brokers,
                          access_.settings.inputs.front()));
  if (!plan_.dashboard_url.empty()) screen_.say("Dashboard  " + plan_.dashboard_url);
  if (!plan_.dashboard_url.empty() && plan_.shop) screen_.say("Shop       " + plan_.dashboard_url + "shop.html");
  screen_.say(fmt::format("\nStreaming {} from topic to topic.", printable(plan_.log_name)));
  wait_until([this] { return status_.phase != ServiceStatus::kStarting; }, unless_serving(kLogDeadline));
  stream_log();
  show_choices();
  plan_.serve ? keep_serving() : await_last_lists();
  feeder_.flush();
  screen_.say("");
}

void DemoClient::await_last_lists() {
  settled_ = wait_until(
      [this] {
        return status_.records >= feeder_.sent() && status_.lag == 0 && status_.unpublished_age == 0 &&
               output_.passed() >= status_.published_lists;
      },
      kDemoDeadline);
}

void DemoClient::stream_log() {
  const double start = seconds();
  streaming_since_ = start;
  std::deque<Event> due;
  std::uint64_t events_read = 0;
  const auto send_due = [&] {
    while (!due.empty() && send(due.front())) due.pop_front();
  };
  for (std::optional<Batch> batch; !log_ended_ && (batch = read_log()); send_due()) {
    log_ended_ = batch->records == 0;
    for (Event& event : batch->events) {
      fill_in_time(event, events_read++, newest_);
      screen_.learn_title(event);
      // The shop shows its lists on its own pages, so it needs no featured user.
      if (plan_.shop) {
        due.push_back(std::move(event));
      } else {
        featured_.pass(std::move(event), due);
      }
    }
  }
  output_.follow(featured_.pick(due));
  send_due();
  log_ended_ = log_ended_ && due.empty();
  wait_until([this] { return status_.records >= feeder_.sent(); }, unless_serving(kReadDeadline));
  streaming_since_.reset();
  events_per_second_ = static_cast<double>(status_.records) / (seconds() - start);
  screen_.say(fmt::format("{} in {:.1f} s: {} events/s.", counted(status_.records, "event"), seconds() - start,
                          with_commas(static_cast<std::uint64_t>(events_per_second_))));
}

// Reads on a detached thread, which can be abandoned if a pipe never delivers the next row.
std::optional<Batch> DemoClient::read_log() {
  if (stop_.stop_requested() || seconds() > unless_serving(kLogDeadline)) return std::nullopt;
  std::packaged_task<Batch()> task([log = plan_.log] {
    Batch batch;
    log->read(batch, kRowsAtOnce);
    return batch;
  });
  std::future<Batch> batch = task.get_future();
  std::thread(std::move(task)).detach();
  const auto within = [&batch](int milliseconds) {
    return batch.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  };
  if (wait_until([&] { return within(20); }, unless_serving(kLogDeadline)) || within(500)) return batch.get();
  read_abandoned_ = true;
  return std::nullopt;
}

void DemoClient::show_choices() {
  if (stop_.stop_requested()) return;
  if (!publishes_recommendations_) screen_.say("\nNo user's list is shown: publish.kinds leaves out recommendations.");
  const double deadline = unless_serving(kDemoDeadline);
  bool first = true;
  for (std::vector<Event> choice; !(choice = featured_.next_choice()).empty(); first = false) {
    if (first && publishes_recommendations_) {
      screen_.say(
          fmt::format("\nThe last choices of the user {} were kept back. Here they come (+ is new in the top five):",
                      printable(choice.front().user)));
    }
    const WatchedList before = output_.list();
    const double start = seconds();
    for (const Event& event : choice) {
      if (!send(event)) return;
    }
    if (!publishes_recommendations_) continue;
    // An event that changes no cell, such as a duplicate, may bring no list.
    const std::uint64_t seq = feeder_.sent() - choice.size();
    const bool came = wait_until([&] { return output_.list().seq > seq; }, std::min(start + 3, deadline));
    if (stop_.stop_requested()) return;
    screen_.show_choice(choice.back(), before, output_.list(), came ? std::optional(seconds() - start) : std::nullopt);
    wait_until([] { return false; }, std::min(start + kChoiceSpacing, deadline - 3));
  }
  all_sent_ = log_ended_ && !plan_.log_is_cut;
}

void DemoClient::keep_serving() {
  if (stop_.stop_requested()) return;
  screen_.say(plan_.dashboard_url.empty() ? "\nStill serving. Ctrl-C ends it."
                                          : fmt::format("\nStill serving: open {}{} and click items. Ctrl-C ends it.",
                                                        plan_.dashboard_url, plan_.shop ? "shop.html" : ""));
  if (plan_.shop) serve_customers(*plan_.shop);
  wait_until([] { return false; }, INFINITY);
}

void DemoClient::serve_customers(DemoShop& shop) {
  std::optional<Event> event;
  const auto is_due = [&] { return (event = shop.next_event(wall_clock(), *plan_.engine)).has_value(); };
  while (!shop.is_closed(wall_clock())) {
    if (!wait_until(is_due, INFINITY) || !event || !send(*event)) return;
    newest_ = std::max(newest_, event->time);
  }
  screen_.say("The generated customers have gone home; yours stay.");
}

bool DemoClient::send(const Event& event) {
  const auto has_room = [this] {
    return feeder_.has_room() && output_.passed() + kMostUnreadLists >= status_.published_lists;
  };
  if (!has_room() && !wait_until(has_room, unless_serving(streaming_since_ ? kReadDeadline : kDemoDeadline)))
    return false;
  feeder_.send(event);
  return true;
}

bool DemoClient::take_click(Event click) {
  const std::lock_guard lock(clicks_mutex_);
  if (clicks_.size() >= kMostWaitingClicks) return false;
  clicks_.push_back(std::move(click));
  return true;
}

bool DemoClient::wait_until(const std::function<bool()>& condition, double deadline) {
  for (; !stop_.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(4))) {
    status_ = service_.status();
    feeder_.note_read(status_.records);
    if (streaming_since_) screen_.show_rate(status_, seconds() - *streaming_since_);
    for (const std::lock_guard lock(clicks_mutex_); !clicks_.empty() && feeder_.has_room(); clicks_.pop_front()) {
      // Give the click the log's time. The current time would make all of an old log stale, and the clicked item the
      // only trend.
      if (newest_) *newest_ += kMillisecond;
      clicks_.front().time = newest_;
      feeder_.send(clicks_.front());
    }
    if (condition()) return true;
    if (seconds() >= deadline) break;
  }
  return false;
}

double DemoClient::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - plan_.start).count();
}

double DemoClient::unless_serving(double deadline) const { return plan_.serve ? INFINITY : deadline; }

void DemoClient::summarise() const {
  const ServiceStatus status = service_.status();
  const EngineStats& engine = status.engine;
  log_info(fmt::format("Streamed {} ({}/s at full speed): {}, {}; {} published, {} read back.",
                       counted(status.records, "event"), with_commas(static_cast<std::uint64_t>(events_per_second_)),
                       counted(engine.users, "user"), counted(engine.items, "item"),
                       counted(status.published_lists, "list"), with_commas(output_.passed() - output_.missed())));
  if (!all_sent_ || (!plan_.serve && status.records < feeder_.sent())) {
    log_info(
        plan_.serve || (seconds() < kLogDeadline && !plan_.log_is_cut)
            ? "Stopped before the log's end."
            : "Stopped before the log's end, to stay within a minute. --serve or `freshet replay` takes all of it.");
  } else if (!plan_.serve && !settled_) {
    log_info(
        fmt::format("The whole log was read; {} still waited for a refresh.", counted(engine.waiting_lists, "list")));
  }
  if (output_.missed() > 0) {
    log_warning(
        fmt::format("the embedded broker, which keeps 5 MiB a partition, dropped {} lists before they were read "
                    "back. A greater kafka.partitions gives it more room",
                    with_commas(output_.missed())));
  }
  if (status.rejects.total > 0)
    log_warning(fmt::format("records rejected from the input topic: {}", with_commas(status.rejects.total)));
}

}  // namespace freshet
