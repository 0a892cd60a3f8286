#include "app/service/bookmarks.h"

#include <fmt/format.h>

#include <sstream>

namespace freshet {
namespace {

constexpr const char* kInputProgressKey = "input";

}  // namespace

// Both are text: the cluster's id on the first line, and then a line for each partition.

std::optional<InputBookmark> InputBookmark::load(const Bookmarks& bookmarks) {
  if (!bookmarks.contains(kInputProgressKey)) return std::nullopt;
  std::istringstream text(bookmarks.at(kInputProgressKey));
  InputBookmark progress;
  std::getline(text, progress.cluster);
  Partition partition;
  for (InputPosition at; text >> partition.topic >> partition.number >> at.next >> at.last >> at.fingerprint;) {
    progress.positions[partition] = at;
  }
  return progress;
}

void InputBookmark::save(Bookmarks& bookmarks) const { bookmarks[kInputProgressKey] = text(); }

std::string InputBookmark::text() const {
  std::string lines = cluster;
  for (const auto& [partition, at] : positions) {
    lines += fmt::format("\n{} {} {} {} {}", partition.topic, partition.number, at.next, at.last, at.fingerprint);
  }
  return lines;
}

std::set<std::string> InputBookmark::topics() const {
  std::set<std::string> names;
  for (const auto& position : positions) names.insert(position.first.topic);
  return names;
}

Offsets InputBookmark::next_offsets() const {
  Offsets offsets;
  for (const auto& [partition, at] : positions) offsets[partition] = at.next;
  return offsets;
}

std::optional<OutputProgress> OutputProgress::load(const Bookmarks& bookmarks) {
  if (!bookmarks.contains(kOutputBookmark)) return std::nullopt;
  std::istringstream text(bookmarks.at(kOutputBookmark));
  OutputProgress progress;
  std::getline(text, progress.cluster);
  Partition partition;
  for (std::int64_t offset = 0; text >> partition.topic >> partition.number >> offset;)
    progress.offsets[partition] = offset;
  return progress;
}

void OutputProgress::save(Bookmarks& bookmarks) const {
  std::string& text = bookmarks[kOutputBookmark] = cluster;
  for (const auto& [partition, offset] : offsets)
    text += fmt::format("\n{} {} {}", partition.topic, partition.number, offset);
}

// Of the time and the sizes only: a hash of the content would be a trace of a user who may later be erased.
std::uint64_t fingerprint_of(const InputRecord& record) {
  const auto milliseconds = static_cast<std::uint64_t>(record.timestamp.value_or(0) / kMillisecond);
  return milliseconds ^ (record.value.value_or("").size() << 44) ^ (record.key.value_or("").size() << 58);
}

}  // namespace freshet
