#include "app/runtime/kafka_service.h"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

// Asio uses <utility> without including it, so that header must come first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <csignal>
#include <mutex>

#include "app/cluster/member.h"
#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "connectors/kafka/kafka_transport.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr Time kStopTimeout = 10 * kSecond;
constexpr Time kStatusSpacing = 50 * kMillisecond;
// The time that the io_context's other handlers get between two steps of a busy loop.
constexpr Time kHandlersShare = 5 * kMillisecond;

class SystemClock final : public Clock {
 public:
  Time wall() const override { return wall_clock(); }
  Time steady() const override {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
};

struct StoppedWhileStarting {};

std::string own_host_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

// Identifies the lease's holder by the state's folder. Only one live process can lock a folder, and a copy of the state
// is a different folder.
std::string lease_holder(const std::string& state_path) {
  struct stat folder {};
  if (stat(state_path.c_str(), &folder) != 0) return fmt::format("on {}, process {}", own_host_name(), getpid());
  return fmt::format("on {}, state {}:{}", own_host_name(), folder.st_dev, folder.st_ino);
}

std::atomic<KafkaService*> signalled_service;

}  // namespace

class KafkaService::Driver {
 public:
  Driver(boost::asio::io_context& io, const ServiceParts& parts, KafkaAccess access, std::string holder,
         ServiceOptions options)
      : io_(io),
        parts_(parts),
        access_(std::move(access)),
        holder_(std::move(holder)),
        options_(std::move(options)),
        event_fd_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)),
        arrivals_(io, event_fd_) {
    set_status({});
  }

  void run() {
    state_.move_to(State::kConnecting);
    io_.restart();
    try {
      std::optional<ClusterMember> member;
      connect(member);
      end_wait();
      ServiceLoop loop(parts_, *broker_, clock_, std::move(options_), member ? &*member : nullptr);
      state_.move_to(State::kServing);
      log_info(fmt::format("reading {}, publishing to {}", fmt::join(access_.settings.followed(), ", "),
                           access_.settings.output));
      drive(loop);
    } catch (const StoppedWhileStarting&) {
      set_status({.phase = ServiceStatus::kStopped});
    }
    state_.move_to(State::kClosed);
    broker_.reset();
  }

  void stop() {
    stop_asked_ = true;
    eventfd_write(event_fd_, 1);
  }

  ServiceStatus status() const {
    const std::lock_guard lock(mutex_);
    ServiceStatus status = status_;
    status.heartbeat_age = clock_.steady() - status_time_;
    status.checkpoint_age += status.heartbeat_age;
    if (status.unpublished_age > 0) status.unpublished_age += status.heartbeat_age;
    return status;
  }

 private:
  enum class State : std::uint8_t { kNew, kConnecting, kServing, kClosed };

  void connect(std::optional<ClusterMember>& member) {
    const BrokerOptions link{.holder = holder_,
                             .accept_uncompacted = options_.accept_uncompacted,
                             .event_fd = event_fd_,
                             .wait = [this](const Awaited& awaited) { wait_at_start(awaited); },
                             .blocked = [this] { check_stop_timeout(); }};
    const ClusterSettings& cluster = parts_.settings.cluster;
    if (cluster.shards == 0) {
      broker_ = connect_broker(access_, link);
      return;
    }
    auto sharded = std::make_unique<ShardedBroker>(
        connect_cluster(access_, {cluster.name, cluster.shards, cluster.session}, link), cluster.shards);
    member.emplace(parts_.engine, parts_.settings, *sharded, clock_,
                   cluster.instance.empty() ? fmt::format("{}:{}", own_host_name(), getpid()) : cluster.instance);
    broker_ = std::move(sharded);
  }

  void drive(ServiceLoop& loop) {
    while (!loop.finished()) {
      end_wait();
      if (stop_asked_) loop.stop();
      const Time start = clock_.steady(), wait = loop.step();
      if (wait > 0) check_stop_timeout();
      if (loop.finished() || clock_.steady() - status_time_ >= kStatusSpacing) {
        ServiceStatus status = loop.status();
        status.turns = turns_;
        status.outcomes = std::make_shared<Outcomes>(parts_.engine.reader().outcomes(/*by_day=*/false));
        set_status(std::move(status));
      }
      turns_.add(clock_.steady() - start);
      serve(wait);
    }
  }

  // Runs the handlers that are ready, and waits until something arrives or the time is up.
  void serve(Time wait) {
    const Time start = clock_.steady();
    if (!*listening_) {
      *listening_ = true;
      arrivals_.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                           [listening = listening_](const auto&) { *listening = false; });
    }
    // Any other handler also ends the wait. That is harmless, because an idle step of the loop is cheap.
    if (wait > 0) io_.run_one_for(std::chrono::nanoseconds(wait));
    const Time until = (wait > 0 ? clock_.steady() : start) + kHandlersShare;
    while (io_.poll_one() > 0 && clock_.steady() < until) {
    }
    // Asio stops a context that has run out of work.
    io_.restart();
    eventfd_t count = 0;
    eventfd_read(event_fd_, &count);
  }

  void wait_at_start(const Awaited& awaited) {
    if (stop_asked_) throw StoppedWhileStarting();
    const Time now = clock_.steady();
    // A wait for a broker that does not answer has a deadline, so it does not inherit the time of another kind.
    if (!waiting_since_ || awaited.unreachable != awaited_.unreachable || awaited.is_routine != awaited_.is_routine)
      waiting_since_ = now;
    awaited_ = awaited;
    if (options_.until_end && awaited.unreachable && now - *waiting_since_ > 30 * kSecond) {
      throw FatalError(
          fmt::format("gave up waiting for {}. Check --brokers and the kafka.client.* settings", awaited.what));
    }
    // Short waits are usual, as for a topic that has just been created.
    const bool is_long = now - *waiting_since_ > kSecond;
    if (is_long) remind_of_wait(awaited.what);
    // A service that waits counts as ready. After a routine wait its backlog is still to come, so that one is not
    // shown.
    set_status({.waiting_for = is_long && !awaited.is_routine ? awaited.what : "", .engine = parts_.engine.stats()});
    for (const Time until = now + (is_long ? 500 : 20) * kMillisecond; clock_.steady() < until && !stop_asked_;)
      serve(until - clock_.steady());
  }

  // The broker reports each failed attempt, but not the one that succeeds. Call this once it has returned.
  void end_wait() {
    if (!std::exchange(waiting_since_, std::nullopt)) return;
    const std::lock_guard lock(mutex_);
    status_.waiting_for.clear();
  }

  void remind_of_wait(const std::string& awaited) {
    if (clock_.steady() < next_reminder_) return;
    log_warning("waiting for " + awaited);
    next_reminder_ = clock_.steady() + 30 * kSecond;
  }

  void check_stop_timeout() {
    if (!stop_asked_) return;
    if (!stop_seen_) stop_seen_ = clock_.steady();
    if (clock_.steady() - *stop_seen_ < kStopTimeout || (state_.is(State::kServing) && broker_->unacknowledged() == 0))
      return;
    throw FatalError(
        "stopped without a last checkpoint, since Kafka does not answer. Nothing is lost: the next start carries on "
        "from the one before");
  }

  void set_status(ServiceStatus status) {
    const Time now = clock_.steady();
    if (!status.waiting_for.empty()) remind_of_wait(status.waiting_for);
    const std::lock_guard lock(mutex_);
    status_ = std::move(status);
    status_time_ = now;
  }

  boost::asio::io_context& io_;
  const ServiceParts parts_;
  const KafkaAccess access_;
  const std::string holder_;
  ServiceOptions options_;
  SystemClock clock_;
  const int event_fd_;
  boost::asio::posix::stream_descriptor arrivals_;
  // Shared with the handler, which may run after this object is gone.
  std::shared_ptr<bool> listening_ = std::make_shared<bool>(false);
  std::unique_ptr<Broker> broker_;
  StateMachine<State> state_{State::kNew,
                             {{State::kNew, {State::kConnecting}},
                              {State::kConnecting, {State::kServing, State::kClosed}},
                              {State::kServing, {State::kClosed}}}};
  // This is separate from `state_`, because a signal handler may set it in any state.
  std::atomic<bool> stop_asked_ = false;
  std::optional<Time> stop_seen_, waiting_since_;
  Awaited awaited_;
  Time next_reminder_ = 0;
  TurnHistogram turns_;

  mutable std::mutex mutex_;
  ServiceStatus status_;
  Time status_time_ = 0;
};

KafkaService::KafkaService(boost::asio::io_context& io, const ServiceParts& parts, KafkaAccess access,
                           const std::string& state_path, ServiceOptions options) {
  access.memory_bytes = parts.settings.memory_shares().kafka_bytes;
  driver_ = std::make_unique<Driver>(io, parts, std::move(access), lease_holder(state_path), std::move(options));
}

KafkaService::~KafkaService() = default;
void KafkaService::run() { driver_->run(); }
void KafkaService::stop() { driver_->stop(); }
ServiceStatus KafkaService::status() const { return driver_->status(); }

// Asio's signal_set would not do, because its handler cannot run while a full output buffer blocks the thread.
StopOnSignal::StopOnSignal(KafkaService& service) {
  signalled_service = &service;
  struct sigaction action {};
  action.sa_handler = [](int) {
    if (KafkaService* running = signalled_service) running->stop();
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

StopOnSignal::~StopOnSignal() {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
  signalled_service = nullptr;
}

}  // namespace freshet
