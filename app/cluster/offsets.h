#pragma once

#include "connectors/kafka/broker.h"

namespace freshet {

// Returns the partition's position, or 0 if it has none.
std::int64_t offset_in(const Offsets& positions, const Partition& partition);
// Whether `positions` are at or past all of `goals`.
bool reaches(const Offsets& positions, const Offsets& goals);
// The start of every partition of a topic.
Offsets starts_of(const std::string& topic, std::size_t partitions);

}  // namespace freshet
