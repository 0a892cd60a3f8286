#include "app/demo/demo_shop.h"

namespace freshet {

DemoShop::DemoShop(Time now)
    : opened_(now),
      next_visit_(now - 7 * kDay),
      shop_(
          std::make_shared<Shop>(GeneratorOptions{.events = 40'000, .users = 2000, .items = 360, .end = next_visit_})) {
}

void DemoShop::add_settings(SettingValues& values) {
  const std::map<std::string, SettingValues> scenarios = {
      {"home", {{"at_most.family", "1"}}},
      {"home_b", {{"at_most.family", "1"}, {"seen", "allow"}}},
      {"again", {}},
      {"recent", {}},
      {"best_sellers", {{"at_most.family", "1"}}},
      {"product_page", {{"model", "similar"}, {"filter", "stock > 0 AND family = seed.family"}}},
      {"cart", {{"model", "together"}, {"filter", "stock > 0 AND family != seed.family"}, {"at_most.family", "2"}}},
      {"category", {{"seen", "allow"}, {"filter", "stock > 0 AND department = $department"}, {"k", "24"}}}};
  for (auto [name, keys] : scenarios) {
    keys.insert({{"k", "6"}, {"filter", "stock > 0"}, {"fields", "title,price,family,department"}});
    for (const auto& [key, text] : keys)
      values.emplace(std::string("scenarios.").append(name).append(".").append(key), text);
  }
  values.insert({{"experiments.repeats_at_home.scenario", "home"},
                 {"experiments.repeats_at_home.arms.home", "50"},
                 {"experiments.repeats_at_home.arms.home_b", "50"},
                 {"http.accept_events", "true"}});
}

std::optional<Event> DemoShop::next_event(Time now, const Engine& engine) {
  for (;; next_visit_ += next_visit_ < opened_ ? 3 * kMinute : kSecond) {
    if (std::optional<Event> event = shop_->next_until(std::min(now, next_visit_))) return event;
    if (next_visit_ > now) return std::nullopt;
    shop_->begin_visit(next_visit_,
                       [&engine](const Request& request) { return engine.reader().recommend(request).list; });
  }
}

}  // namespace freshet
