#pragma once

#include "app/cluster/topic_follower.h"
#include "app/settings.h"

namespace freshet {

// What the instances of one cluster must have in common. The first of them writes it down.
struct Charter {
  std::string id;       // Tells this cluster's topics from earlier ones of the same names.
  std::string history;  // What the states held when they began to read the input together.
  std::string output_partitions;
  SettingValues settings;

  // What this instance would write. `start` is where it is about to read on.
  static Charter of(const Settings& all_settings, Engine& engine, const InputBookmark& start,
                    std::size_t partitions_of_output);
  static Charter from(std::string_view record);
  std::string text() const;

  // Throws FatalError, with the cause, unless an instance with the charter `own` may join.
  void admit(const Charter& own) const;
  // Lets the state prove its history again, so long as nothing outside a cluster adds to it.
  void save(Bookmarks& bookmarks, std::uint64_t seq) const;
};

}  // namespace freshet
