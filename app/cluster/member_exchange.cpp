// What an instance tells the others, and hears from them.
#include "app/cluster/member.h"
#include "connectors/clock.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

constexpr Time kShareSpacing = 200 * kMillisecond, kShareSpacingWhenBehind = 2 * kSecond;
constexpr std::uint64_t kRoundsOfABacklog = 10;
// A report also tests the fence, so an idle owner makes them too.
constexpr Time kReportSpacing = kSecond, kIdleReportSpacing = 5 * kSecond;
// More than the others share for one full round, so that reading them keeps up with the input.
constexpr std::size_t kModelsPerStep = 32'768;
constexpr const char* kModelsBookmark = "cluster.models";

}  // namespace

// The bookmark is the charter's id, and then the offsets.
void ClusterMember::open_models() {
  Offsets starts = starts_of(broker_.models_topic(), ownership_.shards);
  const std::string& id = ledger_->charter().id;
  if (const std::string& saved = engine_.bookmarks()[kModelsBookmark]; saved.starts_with(id)) {
    for (const auto& [partition, offset] : offsets_from(saved.substr(id.size()))) starts[partition] = offset;
  }
  models_.emplace(broker_, std::move(starts));
}

void ClusterMember::save_bookmark(Bookmarks& bookmarks) const {
  ledger_->charter().save(bookmarks, engine_.stats().seq);
  if (models_) bookmarks[kModelsBookmark] = ledger_->charter().id + " " + offsets_text(models_->positions());
}

bool ClusterMember::trade_models(Time now) {
  ModelExchange& exchange = engine_.exchange();
  if (now >= next_share_) {
    const bool behind = source_->lag() > kRoundsOfABacklog * settings_.max_batch_records;
    broker_.set_behind(behind);
    next_share_ = now + (behind ? kShareSpacingWhenBehind : kShareSpacing);
    for (const SharedRecord& record : exchange.share()) broker_.share(record);
  }
  return models_->read(kModelsPerStep, [&](const TopicRecord& record) {
    if (!ownership_.owned.contains(record.partition->number))
      exchange.absorb(record.content.key.value_or(""), record.content.value);
  });
}

void ClusterMember::report(const Offsets& input, Time now) {
  if (last_report_ && now - *last_report_ < (input == reported_input_ ? kIdleReportSpacing : kReportSpacing)) return;
  last_report_ = now;
  reported_input_ = input;
  for (const Shard shard : ownership_.owned) {
    ledger_->write(shard,
                   {name_, input, shard == 0 ? letters_ : Offsets(), !engine_.exchange().owes_vectors_of(shard)});
  }
}

std::vector<ShardStatus> ClusterMember::status() const {
  std::vector<ShardStatus> shards;
  for (const ShardReport& last : ledger_->reports()) {
    const bool here = ownership_.owned.contains(static_cast<Shard>(shards.size()));
    const bool elsewhere = last.owner != name_ && wall_clock() - last.time < 3 * kIdleReportSpacing;
    shards.push_back({here ? name_ : elsewhere ? last.owner : "", here});
  }
  return shards;
}

}  // namespace freshet
