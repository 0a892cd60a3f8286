#include "app/cluster/sharded_broker.h"

#include <algorithm>

#include "engine/base/check.h"

namespace freshet {

ShardedBroker::ShardedBroker(std::unique_ptr<ClusterTransport> transport, std::size_t shards)
    : transport_(std::move(transport)), plain_(transport_->broker()), layout_{static_cast<Shard>(shards), {}} {}

void ShardedBroker::announce(std::string_view key, std::string_view value) {
  transport_->announce(key, value);
  ++unacknowledged_announcements_;
}

void ShardedBroker::join_group() {
  FRESHET_CHECK(!group_);
  group_ = transport_->join_group();
}

void ShardedBroker::open_writer(Shard shard) {
  FRESHET_CHECK(shard < shards() && !writers_.contains(shard));
  writers_[shard] = transport_->open_writer(shard);
}

void ShardedBroker::set_backlog(bool backlog) {
  for (const auto& [shard, writer] : writers_) writer->set_backlog(backlog);
}

void ShardedBroker::publish(std::string_view key, std::optional<std::string_view> value) {
  const std::size_t colon = key.find(':');
  const ListKind kind = ListKey::of(key.substr(0, colon), "").value_or(ListKey{ListKind::kTrending}).kind;
  if (const auto writer = writers_.find(shard_of(kind, key.substr(colon + 1))); writer != writers_.end())
    writer->second->send(ShardTopic::kOutput, key, value);
}

// Dead letters are sent outside the transactions, so that an oversized letter cannot fail a transaction.
void ShardedBroker::dead_letter(const DeadLetter& letter) {
  if (!writes_dead_letters_) return;
  plain_.dead_letter(letter);
  ++dead_letters_written_;
}

void ShardedBroker::poll(const Delivered& /*delivered*/) {
  plain_.poll([](std::int32_t, std::int64_t) {});
  unacknowledged_announcements_ = transport_->poll_announcements();
}

std::size_t ShardedBroker::unacknowledged() const {
  std::size_t records = plain_.unacknowledged() + unacknowledged_announcements_;
  for (const auto& [shard, writer] : writers_) records += writer->uncommitted();
  return records;
}

bool ShardedBroker::congested() const {
  return plain_.congested() ||
         std::ranges::any_of(writers_, [](const auto& writer) { return writer.second->congested(); });
}

}  // namespace freshet
