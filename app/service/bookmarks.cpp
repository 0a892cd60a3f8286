#include "app/service/bookmarks.h"

#include <fmt/format.h>

#include <sstream>

namespace freshet {
namespace {

constexpr const char* kInputBookmark = "input";

}  // namespace

// Both are text: the cluster's id on the first line, and then a line for each partition.

std::optional<InputBookmark> InputBookmark::load(const Bookmarks& bookmarks) {
  if (!bookmarks.contains(kInputBookmark)) return std::nullopt;
  std::istringstream text(bookmarks.at(kInputBookmark));
  InputBookmark bookmark;
  std::getline(text, bookmark.cluster);
  Partition partition;
  for (InputPosition at; text >> partition.topic >> partition.number >> at.next >> at.last >> at.fingerprint;) {
    bookmark.positions[partition] = at;
  }
  return bookmark;
}

void InputBookmark::save(Bookmarks& bookmarks) const { bookmarks[kInputBookmark] = text(); }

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

std::optional<OutputBookmark> OutputBookmark::load(const Bookmarks& bookmarks) {
  if (!bookmarks.contains(kOutputBookmark)) return std::nullopt;
  std::istringstream text(bookmarks.at(kOutputBookmark));
  OutputBookmark bookmark;
  std::getline(text, bookmark.cluster);
  Partition partition;
  for (std::int64_t offset = 0; text >> partition.topic >> partition.number >> offset;)
    bookmark.offsets[partition] = offset;
  return bookmark;
}

void OutputBookmark::save(Bookmarks& bookmarks) const {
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
