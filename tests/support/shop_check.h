#pragma once

#include "engine/base/random.h"
#include "tests/support/plain_shop.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {

// What PlainShop assumes, with an experiment on its scenarios.
extern const SettingValues kShopSettings;

// In rounds of any size, with restarts.
void apply_unevenly(TestEngine& engine, const std::vector<Event>& events, Random& random);
std::vector<Event> with_duplicates(std::vector<Event> events, Random& random);
void shuffle_events(std::vector<Event>& events, Random& random);

std::vector<PlainNeighbor> entries_of(const List& list);
void expect_scores(const std::vector<PlainNeighbor>& list, const std::map<std::string, double>& expected);
// The cells, `together`, `again` and the best sellers.
void expect_exact_shop(TestEngine& engine, const PlainShop& plain);
// The report, and the arm that each user is answered from.
void expect_earnings(TestEngine& engine, const PlainShop& plain);

}  // namespace freshet::testing
