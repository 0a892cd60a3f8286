#include "app/service/key_repair.h"

#include "engine/base/check.h"

namespace freshet {
namespace {

// Most records repeat a key, and skipping one costs far less than publishing it.
constexpr std::size_t kRecordsPerRepairStep = 3200;
// Bounds the memory for keys already seen. Beyond this many, a key may be published more than once.
constexpr std::size_t kMostRepairedKeysSeen = 400'000;

}  // namespace

std::optional<ListKey> list_key_of(std::string_view key) {
  const std::size_t colon = key.find(':');
  if (colon == std::string_view::npos || key.size() - colon - 1 > kMaxIdBytes) return std::nullopt;
  return ListKey::of(key.substr(0, colon), key.substr(colon + 1));
}

KeyRepair::KeyRepair(Broker& broker, Scope scope) : scope_(std::move(scope)) {
  FRESHET_CHECK(!done());
  OffsetRanges to_read = scope_.ranges;
  // A reader of a closed range stops for good at the first end that it meets, so leave the ranges open.
  if (scope_.transactional) {
    for (auto& [partition, range] : to_read) range.to = kNoEnd;
  }
  reader_ = broker.look_up(to_read);
}

KeyRepair::Step KeyRepair::step(Pipeline& pipeline, std::size_t most_lists) {
  std::vector<ListKey> lists;
  for (std::size_t read = 0; read < kRecordsPerRepairStep && lists.size() < most_lists && !done(); ++read) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) break;
    const std::string_view key = record->content.key.value_or("");
    if (advance(*record) && scope_.selects(*record) && is_new(key)) {
      if (std::optional<ListKey> list = list_key_of(key)) lists.push_back(std::move(*list));
    }
    reader_->pop();
  }
  if (!lists.empty()) pipeline.republish(lists);
  return {lists.size(), !done() && reader_->peek() != nullptr};
}

bool KeyRepair::advance(const TopicRecord& record) {
  const auto found = scope_.ranges.find(*record.partition);
  if (found == scope_.ranges.end()) return false;
  OffsetRange& range = found->second;
  const bool inside = !record.is_end && record.offset < range.to;
  FRESHET_CHECK(!inside || record.offset >= range.from);
  range.from = std::max(range.from, record.offset + (record.is_end ? 0 : 1));
  if (range.from >= range.to || (record.is_end && !scope_.transactional)) scope_.ranges.erase(found);
  return inside;
}

bool KeyRepair::is_new(std::string_view key) {
  if (seen_.size() == kMostRepairedKeysSeen) seen_.clear();
  return seen_.insert(std::hash<std::string_view>()(key)).second;
}

}  // namespace freshet
