#pragma once

#include <set>

#include "app/service/bookmarks.h"

namespace freshet {

Offsets next_offsets(const InputBookmark& bookmark);
// Whether `positions` are at or past all of `goals`. A partition without a position is at 0.
bool reaches(const Offsets& positions, const Offsets& goals);
// On one line, such as "events 0 17 events 1 40".
std::string offsets_text(const Offsets& offsets);
Offsets offsets_from(const std::string& text);

// Reads partitions that are written in transactions. There, an end only means that an open transaction holds the
// reader back, so whether it has read something is told by its positions.
class TopicFollower {
 public:
  TopicFollower(Broker& broker, Offsets starts);

  // Visits at most `most` records that have arrived. Returns whether more have.
  bool read(std::size_t most, const std::function<void(const TopicRecord&)>& visit);
  const Offsets& positions() const { return positions_; }
  // Each partition has been read as far as was possible, at least once.
  bool saw_ends() const { return ended_.size() == positions_.size(); }

 private:
  Offsets positions_;
  std::set<Partition> ended_;
  std::unique_ptr<TopicReader> reader_;
};

// The start of every partition of a topic.
Offsets starts_of(const std::string& topic, std::size_t partitions);

}  // namespace freshet
