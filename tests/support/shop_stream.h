#pragma once

#include "engine/engine.h"

namespace freshet::testing {

// Impressions, clicks, orders, returns, logins, erasures, duplicates, and rows of a catalogue. The rows have no time;
// one that is not available stands for a tombstone.
std::vector<Event> shop_events(std::uint64_t seed, std::size_t count);
// The value of its record in the catalogue's topic.
std::optional<std::string> catalogue_row(const Event& event);

// Each publishes exact lists, some that the others do not, and all run one experiment.
inline constexpr std::size_t kShopVariants = 3;
SettingValues shop_scenarios(std::size_t variant);

// An engine that gets the events once each and in order, and meets no fault.
class ShopReference {
 public:
  ShopReference(const SettingValues& scenarios, const std::vector<Event>& events);

  // How the last values of an output topic differ from its own.
  std::vector<std::string> differences(const std::map<std::string, std::string>& lists) const;

  Outcomes outcomes;

 private:
  std::map<std::string, std::string> lists_;
};

}  // namespace freshet::testing
