#include "app/cluster/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace freshet {
namespace {

constexpr std::string_view kCharterKey = "charter", kReportKey = "report";

ShardReport shard_report_from(const InputRecord& record) {
  std::istringstream lines{std::string(record.value.value_or(""))};
  std::string owner, input, letters, vectors;
  for (std::string* line : {&owner, &input, &letters, &vectors}) std::getline(lines, *line);
  return {owner, offsets_from(input), offsets_from(letters), vectors == "true", record.timestamp.value_or(0)};
}

}  // namespace

Ledger::Ledger(ShardedBroker& broker, std::size_t shards, const Charter& own)
    : broker_(broker), follower_(broker, starts_of(broker.shards_topic(), shards)), reports_(shards) {
  for (read(); !follower_.saw_ends(); read()) broker.pause();
  if (!charter_) {
    broker.announce(kCharterKey, own.text());
    for (read(); !charter_; read()) broker.pause();
    // Of founders who race, the first wins, but compaction will keep the last.
    if (charter().id != own.id) broker.announce(kCharterKey, charter().text());
  }
  charter().admit(own);
}

void Ledger::read() {
  follower_.read(SIZE_MAX, [this](const TopicRecord& record) {
    if (!record.content.value) return;
    if (record.content.key == kCharterKey && !charter_) charter_ = Charter::from(*record.content.value);
    if (record.content.key == kReportKey) reports_.at(record.partition->number) = shard_report_from(record.content);
  });
}

void Ledger::write(Shard shard, const ShardReport& report) {
  broker_.report(shard, kReportKey,
                 fmt::format("{}\n{}\n{}\n{}", report.owner, offsets_text(report.input), offsets_text(report.letters),
                             report.has_shared_vectors));
}

Offsets Ledger::furthest_input() const {
  Offsets furthest;
  for (const ShardReport& report : reports_) {
    for (const auto& [partition, offset] : report.input) furthest[partition] = std::max(furthest[partition], offset);
  }
  return furthest;
}

}  // namespace freshet
