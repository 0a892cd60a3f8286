#include <utility>

// Asio uses <utility> without including it, so that header must come first.
#include <boost/asio/io_context.hpp>
#include <csignal>

#include "app/api/api.h"
#include "app/cli/open_state.h"
#include "app/demo/demo_client.h"
#include "connectors/common/clock.h"
#include "connectors/files/log_source.h"
#include "connectors/kafka/mock_cluster.h"
#include "connectors/sorting/sorted_log.h"

namespace freshet {
namespace {

// The embedded broker's partitions are small. This many can hold one round's lists.
constexpr std::size_t kDemoPartitions = 16;
// Stop reading the log after this long. By then there are more rows than the rest of the demo's minute can stream.
constexpr auto kDemoReadingTime = std::chrono::seconds(8);

void put_in_time_order(DemoPlan& plan, const Settings& settings) {
  const std::size_t memory_bytes = settings.memory_shares(/*with_kafka=*/true, /*with_sorting=*/true).sort_bytes;
  plan.log = std::make_shared<SortedLog>(*plan.log, memory_bytes, "", [&plan](const Batch&) {
    plan.log_is_cut = !plan.serve && std::chrono::steady_clock::now() > plan.start + kDemoReadingTime;
    return !plan.log_is_cut;
  });
}

std::unique_ptr<Api> open_demo_api(boost::asio::io_context& io, const Arguments& arguments) {
  HttpSettings settings = arguments.settings.http;
  try {
    return std::make_unique<Api>(io, settings);
  } catch (const PortInUse&) {
    if (arguments.setting_values.contains("http.listen")) throw;
  }
  settings.port = 0;
  return std::make_unique<Api>(io, settings);
}

// When the service or the client ends or fails, the other one is stopped too.
void run_service_and_client(KafkaService& service, DemoClient& client) {
  std::exception_ptr failure;
  {
    const std::jthread client_thread([&](std::stop_token stop) {
      try {
        client.run(std::move(stop));
      } catch (const std::exception&) {
        failure = std::current_exception();
      }
      service.stop();
    });
    service.run();
  }
  if (failure) std::rethrow_exception(failure);
}

ExitStatus run_demo(Arguments arguments) {
  Settings& settings = arguments.settings;
  const bool is_shop = arguments.has("--serve") && !arguments.has("LOG");
  if (is_shop) {
    DemoShop::add_settings(arguments.setting_values);
    settings = Settings::from(arguments.setting_values);
  }
  if (!arguments.setting_values.contains("kafka.partitions")) settings.kafka.partitions = kDemoPartitions;
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe must not leave the scratch state behind.

  DemoPlan plan{.serve = arguments.has("--serve"), .start = std::chrono::steady_clock::now()};
  ItemFile items = arguments.read_items();
  const UserFile users = arguments.read_users();
  std::shared_ptr<LogSource> file;
  if (arguments.has("LOG")) {
    plan.log_name = arguments.text("LOG");
    plan.log = file =
        std::make_shared<LogSource>(arguments.all("LOG"), settings.input, settings.engine.types, wall_clock());
    // A pipe may never end, so only files are sorted.
    if (file->bytes_total() > 0) put_in_time_order(plan, settings);
  } else {
    const auto take_log = [&](const auto& generated, const char* name) {
      const std::vector<Event> catalogue = generated->catalogue();
      items.events.insert(items.events.begin(), catalogue.begin(), catalogue.end());
      plan.log_name = name;
      plan.log = generated;
    };
    if (is_shop) {
      plan.shop = std::make_shared<DemoShop>(wall_clock());
      take_log(plan.shop->log(), "a generated shop's log");
    } else {
      take_log(std::make_shared<Generator>(GeneratorOptions{.users = 4000, .items = 1200, .end = wall_clock()}),
               "a generated log");
    }
  }

  boost::asio::io_context io(1);
  const std::unique_ptr<Api> api = open_demo_api(io, arguments);
  plan.dashboard_url = api->url();
  const MockCluster cluster(settings.kafka);
  OpenState state(arguments, StateAccess::kScratch, OpenState::kArguments, Input::kDemo);
  KafkaService service(io, {*state.engine, *state.store, state.workers, state.settings}, cluster.access(), "",
                       {.accept_uncompacted = true, .items = items.events, .users = users.events});
  plan.engine = state.engine.get();
  const StopOnSignal signals(service);
  DemoClient client(std::move(plan), cluster.access(), settings, items.events, service);
  const Api::Serving serving(*api,
                             {.engine = state.engine.get(),
                              .status = [&service] { return service.status(); },
                              .take_click = [&client](Event click) { return client.take_click(std::move(click)); },
                              .threads = state.workers.count(),
                              .settings = &state.settings,
                              .kafka = cluster.access(),
                              .has_demo_shop = is_shop});
  run_service_and_client(service, client);

  client.summarise();
  const std::uint64_t rejected = file && client.has_released_log() ? file->rejected() : 0;
  if (rejected > 0) log_warning(file->summary());
  return rejected + items.rejected + users.rejected > 0 ? kRowsRejected : kDone;
}

const CommandRegistration kDemoCommand({
    .name = "demo",
    .summary = "Stream a log through an embedded broker, and watch one user's list follow",
    .example = "freshet demo ratings.csv --items titles.csv --serve",
    .parameters = {{"LOG", "", "Your own log, or - for stdin; without it, a generated one"},
                   {"--items", "FILE", "A catalogue to load first"},
                   users_parameter(),
                   {"--serve", "", "Keep running, with the dashboard; without a log, also a shop to click through",
                    Parameter::kSwitch}},
    .run = run_demo,
});

}  // namespace
}  // namespace freshet
