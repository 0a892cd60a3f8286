#include "app/demo/featured_user.h"

#include <gmock/gmock.h>

namespace freshet::testing {
namespace {

TEST(FeaturedUser, KeepsBackTheLastChoicesOfALightUserAndLosesNothing) {
  FeaturedUser featured;
  std::deque<Event> due;
  for (int item = 0; item < 6000; ++item) featured.pass({.user = "heavy", .item = std::to_string(item)}, due);
  for (const char* item : {"a", "b", "c", "c", "d", "e", "f"}) featured.pass({.user = "light", .item = item}, due);
  featured.pass({.user = "passer-by", .item = "a"}, due);
  EXPECT_EQ(due.size(), 6008 - FeaturedUser::kTailEvents);

  EXPECT_EQ(featured.pick(due), "light");
  EXPECT_EQ(due.size(), 6002);
  std::string kept;
  for (std::vector<Event> choice; !(choice = featured.next_choice()).empty(); kept += ' ') {
    for (const Event& event : choice) kept += event.item;
  }
  EXPECT_EQ(kept, "b cc d e f ");
}

TEST(FeaturedUser, LetsNoDeletionOvertakeAChoice) {
  for (const Event& deletion : {Event{Action::kDeleteCell, "ann", "a"}, Event{Action::kDeleteUser, "ann"},
                                Event{Action::kDeleteItem, "", "a"}}) {
    FeaturedUser featured;
    std::deque<Event> due;
    featured.pass({.user = "ann", .item = "a"}, due);
    featured.pass(deletion, due);
    featured.pick(due);
    ASSERT_EQ(due.size(), 2);
    EXPECT_EQ(due.front().action, Action::kInteract);
  }
}

}  // namespace
}  // namespace freshet::testing
