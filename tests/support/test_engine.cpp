#include "tests/support/test_engine.h"

#include <cmath>
#include <sstream>

namespace freshet::testing {

TestEngine::TestEngine(const SettingValues& first_values, EngineOptions first_options, std::size_t threads)
    : values(first_values), options(std::move(first_options)), workers_(threads) {
  engine_ = std::make_unique<Engine>(EngineSettings::from(values), store, workers_, options);
}

void TestEngine::apply(std::vector<Event> events) {
  const std::size_t records = events.size();
  engine_->apply({std::move(events), records}, output);
}

void TestEngine::stream(const std::vector<Event>& events) {
  for (const Event& event : events) apply({event});
  engine_->settle(output);
}

void TestEngine::crash() {
  engine_.reset();
  store.crash();
  engine_ = std::make_unique<Engine>(EngineSettings::from(values), store, workers_, options);
}

void TestEngine::reopen(const SettingValues& changes) {
  if (engine_) engine_->checkpoint();
  engine_.reset();
  for (const auto& [name, text] : changes) values[name] = text;
  engine_ = std::make_unique<Engine>(EngineSettings::from(values), store, workers_, options);
}

std::vector<std::string> TestEngine::published(ListKind kind, const std::string& id) {
  std::vector<std::string> ids;
  if (!output.lists[kind].contains(id)) return ids;
  for (const PlainNeighbor& entry : output.lists[kind].at(id)) ids.push_back(entry.id);
  return ids;
}

std::vector<Event> events_from(const std::string& lines) {
  const std::map<std::string, Action> actions = {
      {"delete", Action::kDeleteCell}, {"delete_user", Action::kDeleteUser}, {"delete_item", Action::kDeleteItem},
      {"return", Action::kReturn},     {"identify", Action::kIdentify},      {"impression", Action::kImpression},
      {"hide", Action::kDescribeItem}, {"show", Action::kDescribeItem}};
  std::vector<Event> events;
  std::istringstream text(lines);
  for (std::string line; std::getline(text, line, ';');) {
    std::istringstream words(line);
    Event event;
    std::string what;
    if (!(words >> event.user >> event.item >> what)) continue;
    if (Time seconds = 0; words >> seconds) event.time = seconds * kSecond;
    if (event.user == "-") event.user.clear();
    if (event.item == "-") event.item.clear();
    if (actions.contains(what)) {
      event.action = actions.at(what);
      if (event.action == Action::kDescribeItem)
        event.details = std::make_shared<ItemDetails>(ItemDetails{.available = what == "show"});
    } else if (std::isalpha(what[0]) != 0) {
      event.type = what;
    } else {
      event.rating = static_cast<Hundredths>(std::lround(100 * std::stod(what)));
    }
    events.push_back(event);
  }
  return events;
}

}  // namespace freshet::testing
