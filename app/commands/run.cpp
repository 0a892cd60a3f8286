#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <memory>
#include <set>
#include <utility>

// Asio uses <utility> without including it, so that header must come first.
#include <boost/asio/io_context.hpp>

#include "app/api/api.h"
#include "app/cli/open_state.h"
#include "app/runtime/kafka_service.h"
#include "connectors/formats/timestamps.h"

namespace freshet {
namespace {

std::atomic<bool> reload_asked;

std::optional<SettingValues> reload_scenarios(const Arguments& arguments) {
  if (!reload_asked.exchange(false)) return std::nullopt;
  // Reading a pipe again would either give nothing, which drops every scenario, or block until the pipe has a writer.
  if (std::error_code gone; arguments.has("--config") && std::filesystem::is_other(arguments.text("--config"), gone))
    throw UsageError("--config is no regular file, so it cannot be read again");
  const SettingValues values = gather_settings(arguments.text("--config"), arguments.all("--set"));
  const Settings settings = Settings::from(values);
  std::set<std::string> changed;
  for (const auto& [one, other] :
       {std::pair(&values, &arguments.setting_values), {&arguments.setting_values, &values}}) {
    for (const auto& [name, text] : *one) {
      if (!is_scenario_setting(name) && (!other->contains(name) || other->at(name) != text)) changed.insert(name);
    }
  }
  if (!changed.empty()) log_warning(fmt::format("a change of {} takes a restart", fmt::join(changed, ", ")));
  return settings.engine.scenarios;
}

CatalogueFollower::ReadRows catalogue_reader_for(const Arguments& arguments) {
  return [&arguments, reading = std::make_shared<std::future<CatalogueLoad>>()]() -> std::optional<CatalogueLoad> {
    if (!reading->valid())
      *reading = std::async(std::launch::async, [&arguments] { return CatalogueLoad(arguments.read_items().events); });
    if (reading->wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
    return reading->get();
  };
}

ServiceOptions service_options_from(const Arguments& arguments) {
  ServiceOptions options{
      .until_end = arguments.has("--until-end"),
      .republish = arguments.has("--republish"),
      .accept_uncompacted = arguments.text("--accept-uncompacted") == arguments.settings.kafka.output,
      .accept_overwrite = arguments.text("--accept-overwrite"),
      .input = {.accept_gap = arguments.text("--accept-gap"),
                .accept_new_input = arguments.text("--accept-new-input")}};
  if (arguments.has("--rewind")) options.input.rewind = parse_time_flag("--rewind", arguments.text("--rewind"));
  options.allow_discard = arguments.has("--allow-discard");
  // A pipe cannot be read twice.
  if (std::error_code gone; std::filesystem::is_regular_file(arguments.text("--items"), gone))
    options.read_items_again = catalogue_reader_for(arguments);
  options.reloaded_scenarios = [&arguments] { return reload_scenarios(arguments); };
  return options;
}

ExitStatus run_service(const Arguments& arguments) {
  // Install the handler first: opening the state can take long, and an unhandled SIGHUP would end the process.
  std::signal(SIGHUP, [](int) { reload_asked = true; });
  set_log_format(arguments.settings.service_log_format);
  ServiceOptions options = service_options_from(arguments);
  ItemFile items = arguments.read_items();
  options.items = std::move(items.events);
  UserFile users = arguments.read_users();
  options.users = std::move(users.events);
  boost::asio::io_context io(1);
  Api api(io, arguments.settings.http);
  if (!api.url().empty()) log_info("HTTP at " + api.url());
  OpenState state(arguments, StateAccess::kCreate, OpenState::kArguments, Input::kTopics);
  state.progress.clear();
  KafkaService service(io, {*state.engine, *state.store, state.workers, state.settings},
                       {.brokers = arguments.text("--brokers"), .settings = state.settings.kafka},
                       arguments.text("--state"), std::move(options));
  const StopOnSignal signals(service);
  const Api::Serving serving(api,
                             {.engine = state.engine.get(),
                              .status = [&service] { return service.status(); },
                              .threads = state.workers.count(),
                              .settings = &state.settings,
                              .kafka = {.brokers = arguments.text("--brokers"), .settings = state.settings.kafka}});
  service.run();
  state.close();

  const ServiceStatus status = service.status();
  log_info(fmt::format("stopped after {} ({} rejected) and {}, in {:.1f} s", counted(status.records, "record"),
                       with_commas(status.rejects.total), counted(status.published_lists, "list"),
                       state.progress.seconds()));
  // A service that was told to stop has not failed.
  return items.rejected + users.rejected > 0 && arguments.has("--until-end") ? kRowsRejected : kDone;
}

const CommandRegistration kRunCommand({
    .name = "run",
    .summary = "Run the service: events from Kafka in, lists to Kafka out",
    .example = "freshet run --brokers localhost:9092 --state state",
    .parameters = {{"--brokers", "HOST:PORT", "Kafka's brokers, separated by commas", Parameter::kRequired},
                   state_parameter(),
                   {"--until-end", "", "Stop once the input is drained and everything is published and stored",
                    Parameter::kSwitch},
                   {"--items", "FILE", "A catalogue to load first, and again on SIGHUP"},
                   users_parameter(),
                   {"--republish", "", "Publish every list again, and correct every key in the output topic",
                    Parameter::kSwitch},
                   {"--rewind", "TIME", "Read the input again from this time on"},
                   {"--accept-gap", "CODE", "Go on although unread input has aged out; the refusal gives the code"},
                   {"--accept-new-input", "CODE",
                    "Go on with another cluster, another topic or a recreated one, from its start"},
                   {"--accept-overwrite", "CODE", "Replace lists that were made from other input"},
                   {"--accept-uncompacted", "TOPIC", "Publish to this topic although it is not compacted"},
                   allow_discard_parameter()},
    .run = run_service,
});

}  // namespace
}  // namespace freshet
