#include "app/service/state_machine.h"

#include <gtest/gtest.h>

namespace freshet::testing {
namespace {

TEST(StateMachine, MovesOnlyInTheWaysThatWereListed) {
  enum class Door : std::uint8_t { kOpen, kShut, kLocked };
  StateMachine<Door> door(Door::kOpen, {{Door::kOpen, {Door::kShut}}, {Door::kShut, {Door::kOpen, Door::kLocked}}});
  EXPECT_THROW(door.move_to(Door::kLocked), std::logic_error);
  EXPECT_THROW(door.move_to(Door::kOpen), std::logic_error);
  EXPECT_TRUE(door.is(Door::kOpen));
  door.move_to(Door::kShut);
  door.move_to(Door::kLocked);
  EXPECT_THROW(door.move_to(Door::kShut), std::logic_error);
  EXPECT_EQ(door.get(), Door::kLocked);
}

}  // namespace
}  // namespace freshet::testing
