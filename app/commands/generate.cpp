#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "app/cli/command.h"
#include "app/generator/shop.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/timestamps.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Generated ids need no quotes.
std::string generated_csv_row(const Event& event) {
  return fmt::format("{},{},{},{},{}", event.user, event.item, event.type,
                     event.rating ? std::to_string(*event.rating / 100) : "", format_time(event.time.value_or(0)));
}

void print_generated(std::vector<Event> events, bool csv) {
  // Write an anonymous visitor's events as a site would: with an alias and no user.
  for (Event& event : events) {
    if (event.user.starts_with(kAliasPrefix)) event.alias = std::exchange(event.user, "").substr(kAliasPrefix.size());
  }
  std::string text;
  for (const Event& event : events) text.append(csv ? generated_csv_row(event) : encode_event(event)).push_back('\n');
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size())
    throw FatalError("could not write all of the output");
}

template <class Log>
ExitStatus print_generated_log(Log log, bool with_catalogue, bool csv) {
  if (csv) std::puts("user,item,type,rating,time");
  if (with_catalogue) print_generated(log.catalogue(), false);
  Batch batch;
  for (log.read(batch, 4096); batch.records > 0; log.read(batch, 4096))
    print_generated(std::exchange(batch.events, {}), csv);
  return kDone;
}

ExitStatus run_generate(const Arguments& arguments) {
  GeneratorOptions options;
  options.events = arguments.count("--events", options.events, 0, 100'000'000'000);
  options.users = arguments.count("--users", 0, 1, 1'000'000'000);
  options.items = arguments.count("--items", 0, 1, 100'000'000);
  options.seed = arguments.count("--seed", options.seed, 0, std::size_t{1} << 53);
  options.rated_share = arguments.number("--rated", options.rated_share, 0, 1);
  if (arguments.has("--until")) options.end = parse_time_flag("--until", arguments.text("--until"));
  const bool csv = arguments.has("--csv");
  if (csv && arguments.has("--titles")) throw UsageError("--titles needs JSON Lines; leave out --csv");
  if (!arguments.has("--shop")) return print_generated_log(Generator(options), arguments.has("--titles"), csv);
  if (csv || arguments.has("--rated"))
    throw UsageError("--shop writes JSON Lines without ratings; leave out --csv and --rated");
  return print_generated_log(Shop(options), true, false);
}

const CommandRegistration kGenerateCommand({
    "generate",
    "Write a synthetic log with tastes, popularity skew, sessions and drift, or a shop's",
    "freshet generate --events 100000 --seed 7 > log.jsonl",
    {{"--events", "N", "How many events", Parameter::kRequired},
     {"--users", "U", "At most this many users (default: one for 50 events)"},
     {"--items", "I", "At most this many items (default: 4 times the root of N; for a shop, 1.7 times)"},
     {"--seed", "S", "The same seed gives the same log (default: 1)"},
     {"--until", "TIME", "The log covers the 90 days before this (default: 2025-01-01)"},
     {"--shop", "", "A catalogue with attributes, then views, carts, orders, returns and logins", Parameter::kSwitch},
     {"--rated", "SHARE", "The share of events that are ratings (default: 0.3)"},
     {"--titles", "", "Start with an item event for each item, with its title and genre", Parameter::kSwitch},
     {"--csv", "", "Write CSV instead of JSON Lines", Parameter::kSwitch}},
    run_generate,
});

}  // namespace
}  // namespace freshet
