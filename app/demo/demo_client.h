#pragma once

#include "app/demo/demo_shop.h"
#include "app/demo/featured_user.h"
#include "app/demo/feeder.h"
#include "app/demo/screen.h"
#include "app/runtime/kafka_service.h"

namespace freshet {

struct DemoPlan {
  std::shared_ptr<Source> log;
  std::shared_ptr<DemoShop> shop;  // Generates further events after the log, with --serve.
  const Engine* engine = nullptr;
  std::string log_name;
  bool log_is_cut = false;  // There was no time to read all of the file.
  std::string dashboard_url;
  // Unless this is set, the demo ends within a minute of `start`.
  bool serve = false;
  std::chrono::steady_clock::time_point start;
};

// The demo's client of the service: it feeds the input topic, reads the output topic, and prints what it sees.
class DemoClient {
 public:
  DemoClient(DemoPlan plan, const KafkaAccess& access, const Settings& settings, const std::vector<Event>& catalogue,
             const KafkaService& service);

  // Call this on a separate thread while the service runs.
  void run(std::stop_token stop);
  // Any thread may call this. Returns false if too many clicks are waiting.
  bool take_click(Event click);

  // Call this after `run` has returned and the service has stopped.
  void summarise() const;
  // Returns false if a read of the log was abandoned, since its thread may still be using the log.
  bool has_released_log() const { return !read_abandoned_; }

 private:
  void stream_log();
  void show_choices();
  void await_last_lists();
  void keep_serving();
  void serve_customers(DemoShop& shop);

  // Returns nullopt if the time for streaming the log is up.
  std::optional<Batch> read_log();
  // False if the event could not be sent in time.
  bool send(const Event& event);
  // Waits for the condition, and meanwhile updates the screen and sends clicks. Returns false if the demo is stopped
  // first, or if `deadline` (in seconds from the start) passes.
  bool wait_until(const std::function<bool()>& condition, double deadline);
  double seconds() const;
  double unless_serving(double deadline) const;

  const DemoPlan plan_;
  const KafkaAccess access_;
  const KafkaService& service_;
  const bool publishes_recommendations_;
  DemoScreen screen_;
  Feeder feeder_;
  OutputWatcher output_;
  FeaturedUser featured_;
  std::stop_token stop_;
  ServiceStatus status_;
  std::optional<Time> newest_;
  std::optional<double> streaming_since_;
  double events_per_second_ = 0;
  bool log_ended_ = false, read_abandoned_ = false, all_sent_ = false, settled_ = false;

  std::mutex clicks_mutex_;
  std::deque<Event> clicks_;
};

}  // namespace freshet
