#pragma once

#include "app/demo/demo_shop.h"
#include "app/demo/featured_user.h"
#include "app/demo/feeder.h"
#include "app/demo/screen.h"
#include "app/runtime/kafka_service.h"

namespace freshet {

struct ShowPlan {
  std::shared_ptr<Source> log;
  std::shared_ptr<DemoShop> shop;  // Goes on after the log, while serving.
  const Engine* engine = nullptr;
  std::string log_name;
  bool log_is_cut = false;  // There was no time to read all of the file.
  std::string dashboard_url;
  // Without it, the show fits in a minute from `start`.
  bool serve = false;
  std::chrono::steady_clock::time_point start;
};

// The demo as a client of the service: it feeds the input topic, reads the output topic, and tells what it sees.
class Show {
 public:
  Show(ShowPlan plan, const KafkaAccess& access, const Settings& settings, const std::vector<Event>& catalogue,
       const KafkaService& service);

  // On a thread of its own, while the service runs.
  void perform(std::stop_token stop);
  // From any thread. False if too many wait.
  bool take_click(Event click);

  // Once the show is over, and the service has stopped.
  void summarise() const;
  // False if a read of the log was left behind, and may still be using it.
  bool left_log_alone() const { return !read_abandoned_; }

 private:
  void stream_log();
  void show_choices();
  void await_last_lists();
  void keep_serving();
  void serve_customers(DemoShop& shop);

  // Nothing if the time for the log is up.
  std::optional<Batch> read_log();
  // False if the event could not be sent in time.
  bool send(const Event& event);
  // Keeps the screen and the clicks going. False if the show is stopped, or `deadline` (in seconds from its start)
  // passes, before the condition holds.
  bool wait_until(const std::function<bool()>& condition, double deadline);
  double seconds() const;
  double unless_serving(double deadline) const;

  const ShowPlan plan_;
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
