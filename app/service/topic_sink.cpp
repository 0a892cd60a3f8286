#include "app/service/topic_sink.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Beyond this many, a key may be published more than once.
constexpr std::size_t kMostCheckedKeys = 50'000;
// The cluster, the topic and the number of its partitions. It is kept even where the output's bookmark is not.
constexpr const char* kOutputLayoutBookmark = "output.layout";

// Whether a topic that holds lists has gained partitions since the bookmark was saved.
bool has_outgrown_layout(const Bookmarks& bookmarks, const std::string& prefix, const OffsetRanges& extents) {
  const auto saved = bookmarks.find(kOutputLayoutBookmark);
  return saved != bookmarks.end() && saved->second.starts_with(prefix) &&
         std::stoul(saved->second.substr(prefix.size())) < extents.size() &&
         std::ranges::any_of(extents, [](const auto& extent) { return extent.second.to > 0; });
}

}  // namespace

std::optional<ListKey> list_key_of(std::string_view key) {
  const std::size_t colon = key.find(':');
  const std::optional<ListKind> kind = list_kind_named(key.substr(0, colon));
  if (!kind || colon == std::string_view::npos || key.size() - colon - 1 > kMaxIdBytes) return std::nullopt;
  return ListKey{*kind, std::string(key.substr(colon + 1))};
}

TopicSink::TopicSink(Broker& broker, const std::string& topic, const Bookmarks& bookmarks, bool republish)
    : broker_(broker), cluster_(broker.cluster_id()), topic_(topic) {
  const OffsetRanges extents = broker.extents(topic);
  OutputBookmark saved = OutputBookmark::load(bookmarks).value_or(OutputBookmark());
  needs_refill_ = republish || saved.cluster != cluster_ || !saved.offsets.contains({topic, 0});
  const auto is_gone = [&](const auto& offset) {
    return !extents.contains(offset.first) || offset.second > extents.at(offset.first).to;
  };
  const bool recreated = !needs_refill_ && std::ranges::any_of(saved.offsets, is_gone);
  if (recreated) {
    log_warning(fmt::format("the topic {} was recreated or cut short, so every list is published again", topic));
    needs_refill_ = true;
  }
  const std::string prefix = fmt::format("{} {} ", cluster_, topic);
  layout_ = prefix + std::to_string(extents.size());
  if (needs_refill_ ? !republish && !recreated && has_outgrown_layout(bookmarks, prefix, extents)
                    : saved.offsets.size() != extents.size()) {
    throw FatalError(
        fmt::format("partitions were added to {}, which moves its keys and leaves old lists behind in the old "
                    "partitions. Use a new kafka.output, or accept that with --republish",
                    topic));
  }
  for (const auto& [partition, extent] : extents) {
    ends_[partition] = extent.to;
    const std::int64_t from = needs_refill_ ? extent.from : std::max(extent.from, saved.offsets[partition]);
    if (from < extent.to) doubts_[partition] = {from, extent.to};
  }
}

void TopicSink::keep_no_account() {
  keeps_account_ = needs_refill_ = false;
  doubts_.clear();
}

void TopicSink::write(std::span<const OutputRecord> records) {
  for (const OutputRecord& record : records) {
    key_.assign(name_of(record.list->kind)).append(":").append(record.list->id);
    broker_.publish(key_, record.list->is_tombstone() ? std::nullopt : std::optional<std::string_view>(record.json));
  }
}

void TopicSink::flush() {
  for (poll(); broker_.unacknowledged() > 0; poll()) broker_.pause();
}

void TopicSink::poll() {
  Partition partition{topic_};
  broker_.poll([&](std::int32_t number, std::int64_t offset) {
    partition.number = number;
    on_delivery(partition, offset);
  });
}

void TopicSink::on_delivery(const Partition& partition, std::int64_t offset) {
  const std::int64_t expected = std::exchange(ends_[partition], offset + 1);
  if (offset > expected) {
    doubts_.try_emplace(partition, OffsetRange{expected}).first->second.to = offset;
    doubts_are_intrusion_ = true;
  } else if (offset < expected) {
    if (!needs_refill_)
      log_warning(fmt::format("the topic {} has lost records, so every list is published again", topic_));
    needs_refill_ = true;
    doubts_[partition] = {0, offset + 1};
  }
}

TopicSink::Doubts TopicSink::next_doubts(std::size_t most_keys) {
  if (checking_.empty()) {
    checking_.swap(doubts_);
    checking_intrusion_ = std::exchange(doubts_are_intrusion_, false);
    reader_ = broker_.look_up(checking_);
  }
  std::vector<ListKey> keys;
  // Most records repeat a key, and passing over one costs far less than publishing it.
  for (std::size_t read = 0; keys.size() < most_keys && read < 50 * most_keys && !checking_.empty(); ++read) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) break;
    if (record->is_end) {
      checking_.erase(*record->partition);
    } else {
      checking_.at(*record->partition).from = record->offset + 1;
      const std::string_view key = record->content.key.value_or("");
      if (checked_keys_.size() == kMostCheckedKeys) checked_keys_.clear();
      if (auto list = list_key_of(key); list && checked_keys_.emplace(key).second) keys.push_back(std::move(*list));
    }
    reader_->pop();
  }
  if (!keys.empty() && std::exchange(checking_intrusion_, false)) intruded_ = true;
  if (checking_.empty()) {
    reader_.reset();
    checked_keys_ = {};
  }
  return {std::move(keys), reader_ && reader_->peek() != nullptr};
}

void TopicSink::save_bookmark(Bookmarks& bookmarks) const {
  bookmarks[kOutputLayoutBookmark] = layout_;
  if (needs_refill_ || !keeps_account_) {
    bookmarks.erase(kOutputBookmark);
    return;
  }
  OutputBookmark bookmark{cluster_, ends_};
  for (const OffsetRanges* ranges : {&doubts_, &checking_}) {
    for (const auto& [partition, range] : *ranges)
      bookmark.offsets[partition] = std::min(bookmark.offsets[partition], range.from);
  }
  bookmark.save(bookmarks);
}

}  // namespace freshet
